"""Training lane models. Running imports none of this."""
