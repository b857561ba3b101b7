"""Overlays for images. Colours are RGB here, as Pillow takes them."""
