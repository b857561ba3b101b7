"""Training road_type models. Running imports none of this."""
