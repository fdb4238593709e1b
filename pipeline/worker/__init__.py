"""The process behind `deciban run`: it keeps every part going, and reports how they are."""
