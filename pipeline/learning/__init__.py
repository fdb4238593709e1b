"""How labels reach the model: joined to their events, counted once, and taken back."""
