"""Readers of boxes and lanes. Each gives its labels by the picture's path."""
