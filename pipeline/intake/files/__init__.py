"""Reads files, in flat memory, into the same events that their rows would give on a topic."""
