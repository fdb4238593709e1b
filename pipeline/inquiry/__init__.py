"""Answers to the questions that people ask of a stored detector. Nothing here changes it."""
