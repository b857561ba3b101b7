"""Large pretrained models that label images for our small ones. None of them ships."""
