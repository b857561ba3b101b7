"""The ego lane and a steering angle, from the front camera."""
