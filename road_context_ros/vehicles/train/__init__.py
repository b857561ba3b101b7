"""Training vehicles models. Running imports none of this."""
