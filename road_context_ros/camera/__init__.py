"""What the front tasks share of one camera: its geometry, the road's lines and the road users."""
