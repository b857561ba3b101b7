"""ROS messages, to and from samples and results."""
