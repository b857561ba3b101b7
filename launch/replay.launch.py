"""A recording, played through the nodes that it can feed. Without RViz it ends by itself."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction

from launch import LaunchDescription
from road_context_ros.nodes.launching import (
    FROM_FILE,
    argument,
    chosen,
    from_file,
    given,
    is_on,
    node,
    preamble,
    stack,
    switch,
)
from road_context_ros.playlist import Playlist, open_playlist
from road_context_ros.registry import TASKS, fed_by, streams_of

STREAMS = streams_of(TASKS)
LAST_RESULTS = 1.0
"""Seconds for the nodes to finish the last messages."""


def start(context):
    # An input's argument names the topic in the bag, and the topic that it is played on.
    named = {s.name: t for s in STREAMS if (t := chosen(context, f"{s.name}_topic")) != s.topic}
    own = given(context, bag=str, cabin_input=str, fps=float, speed=float, loop=bool)
    if topics := ",".join(f"{name}={topic}" for name, topic in named.items() if topic):
        own["topics"] = topics
    values = from_file(context, "player") | own
    playlist = Playlist(**{key: values[key] for key in Playlist.declarations() if key in values})
    end = [] if is_on(context, "rviz") else [TimerAction(period=LAST_RESULTS, actions=[Shutdown()])]
    player = node(context, "player", STREAMS, own, respawn=False, on_exit=end)
    return [*stack(context, fed_by(open_playlist(playlist).streams), STREAMS), player]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag, video, image folder or signal log"),
            argument("cabin_input", "", "A second input, played beside it as the cabin camera"),
            argument("fps", "", f"An image folder's rate{FROM_FILE}"),
            argument("speed", "", f"How many times faster than real time{FROM_FILE}"),
            switch("loop", None, "Start again at the end"),
            *preamble(STREAMS, use_sim_time=True),
            OpaqueFunction(function=start),
        ]
    )
