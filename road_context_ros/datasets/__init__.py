"""Labelled data: manifests, label formats, splits, and choosing frames to label."""
