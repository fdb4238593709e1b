"""The evidence in an amount, and in what a user or another entity did before."""
