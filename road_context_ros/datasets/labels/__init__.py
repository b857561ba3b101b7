"""Readers of boxes and lanes. Each gives its labels by the image's path."""
