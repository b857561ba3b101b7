"""Tracked road users, with their distance and closing speed, from the front camera."""
