"""Building a detector. Only `train` imports this."""
