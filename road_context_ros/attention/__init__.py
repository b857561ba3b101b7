"""Where the driver looks, and whether their eyes are shut, they yawn or they hold a phone."""
