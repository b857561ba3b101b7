"""Training the attention networks, and adapting them to a camera."""
