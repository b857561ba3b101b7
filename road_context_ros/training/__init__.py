"""Training code that the tasks share. Running a model imports none of it."""
