"""Forward collision warning, from the tracks, the lane and odometry."""
