"""A recording, played through the nodes that it can feed. Without RViz it ends by itself."""

from dataclasses import asdict

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction

from launch import LaunchDescription
from road_context_ros.nodes.launching import argument, chosen, is_on, node, preamble, stack, switch
from road_context_ros.playlist import Playlist, open_playlist
from road_context_ros.registry import TASKS, fed_by, streams_of

STREAMS = streams_of(TASKS)
LAST_RESULTS = 1.0
"""Seconds for the nodes to finish the last messages."""


def start(context):
    # An input's argument names the topic in the bag, and the topic that it is played on.
    named = {s.name: t for s in STREAMS if (t := chosen(context, f"{s.name}_topic")) != s.topic}
    playlist = Playlist(
        bag=chosen(context, "bag"),
        cabin_input=chosen(context, "cabin_input"),
        topics=",".join(f"{name}={topic}" for name, topic in named.items() if topic),
        fps=float(chosen(context, "fps")),
    )
    limiter = {"speed": float(chosen(context, "speed")), "loop": is_on(context, "loop")}
    end = [] if is_on(context, "rviz") else [TimerAction(period=LAST_RESULTS, actions=[Shutdown()])]
    player = node(
        context, "player", STREAMS, asdict(playlist) | limiter, respawn=False, on_exit=end
    )
    return [*stack(context, fed_by(open_playlist(playlist).streams), STREAMS), player]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag, video, image folder or signal log"),
            argument("cabin_input", "", "A second input, played beside it as the cabin camera"),
            argument("fps", Playlist.fps, "An image folder's rate"),
            argument("speed", 1.0, "How many times faster than real time"),
            switch("loop", False, "Start again at the end"),
            *preamble(STREAMS, use_sim_time=True),
            OpaqueFunction(function=start),
        ]
    )
