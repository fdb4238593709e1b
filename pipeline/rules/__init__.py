"""Rules and lists: what people tell a detector outright."""
