"""A vehicle: the front camera's tasks, the driver and the visualizer."""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from road_context_ros.nodes.launching import is_on, preamble, stack, switch
from road_context_ros.registry import FRONT_TASKS, streams_of

STREAMS = streams_of([*FRONT_TASKS, "driver"])


def start(context):
    tasks = [*FRONT_TASKS] if is_on(context, "front_camera") else []
    return stack(context, [*tasks, "driver"] if is_on(context, "driver") else tasks, STREAMS)


def generate_launch_description():
    return LaunchDescription(
        [
            *preamble(STREAMS),
            switch("front_camera", True, "Run the front camera's tasks"),
            switch("driver", True, "Run the cabin camera's tasks"),
            OpaqueFunction(function=start),
        ]
    )
