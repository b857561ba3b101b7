"""`road-context bench`: the product's speed beside its baselines, measured in one run."""
