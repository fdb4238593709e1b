"""The Faust agents, and what each does with one batch."""
