"""The paper's detectors: a classifier of 64x64 patches, slid over the image."""
