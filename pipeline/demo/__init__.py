"""The embedded run, and the made-up traffic that feeds it."""
