"""Making narrowing models. Running imports none of this."""
