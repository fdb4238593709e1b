"""All that moves: records in, detectors, the stream, HTTP, metrics and commands."""
