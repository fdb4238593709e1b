"""Replays a labelled file from an empty model, and says how well it would have gone."""
