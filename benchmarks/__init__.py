"""deciban beside its peers, in one run."""
