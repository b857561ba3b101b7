"""Overlays for pictures. Colours are RGB here, as Pillow takes them."""
