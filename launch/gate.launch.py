"""A toll lane. Launch it once for each lane, each in its own namespace."""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from road_context_ros.nodes.launching import preamble, stack
from road_context_ros.registry import streams_of

STREAMS = streams_of(["passage"])


def generate_launch_description():
    start = OpaqueFunction(function=stack, args=[["passage"], STREAMS])
    return LaunchDescription([*preamble(STREAMS), start])
