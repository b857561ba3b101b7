"""Training and scoring code that tasks share."""
