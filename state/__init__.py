"""Bytes at rest: one Store protocol, for Redis and for memory."""
