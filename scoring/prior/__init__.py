"""The base rate, and the prior and weight under which each label is learnt."""
