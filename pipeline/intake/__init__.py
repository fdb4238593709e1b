"""Reads records and files into batches of events and labels."""
