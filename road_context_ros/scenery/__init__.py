"""Simulated images and radar scans of roads."""
