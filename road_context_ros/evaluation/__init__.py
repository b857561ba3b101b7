"""Metrics that the tasks share."""
