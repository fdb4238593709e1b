"""A simulation of how events really get their labels, around the real detector."""
