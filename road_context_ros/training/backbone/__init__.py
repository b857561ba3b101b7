"""Training the one backbone that the four front tasks share."""
