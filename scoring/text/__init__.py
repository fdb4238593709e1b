"""The evidence in an event's words."""
