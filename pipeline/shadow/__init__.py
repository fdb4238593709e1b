"""Trying other settings on live traffic, and judging whether they would cost less."""
