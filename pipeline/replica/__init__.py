"""A detector kept in step with its store: snapshots, the log, and the shelves of events."""
