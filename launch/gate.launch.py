"""A toll lane. Launch it once for each lane, each in its own namespace."""

import os
from pathlib import Path

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from road_context_ros.nodes.launching import argument, chosen, from_file, node, preamble, stack
from road_context_ros.registry import streams_of

STREAMS = streams_of(["passage"])


def journal(context):
    if (given := chosen(context, "journal")).lower() in ("off", "false"):
        return ""
    in_file = from_file(context, "passage")
    named = in_file.get("passage.journal") or in_file.get("passage", {}).get("journal")
    home = Path(os.environ.get("ROS_HOME") or "~/.ros")
    usual = home / "road_context" / chosen(context, "namespace").strip("/") / "journal.sqlite"
    return given or named or str(usual)


def start(context):
    lane = node(context, "passage", STREAMS, {"passage.journal": journal(context)})
    return [lane, *stack(context, [], STREAMS)]


def generate_launch_description():
    about = (
        "The file that keeps the lane's passages, or off. Empty leaves it to params_file, and then"
        " to ~/.ros/road_context/NAMESPACE/journal.sqlite"
    )
    return LaunchDescription(
        [*preamble(STREAMS), argument("journal", "", about), OpaqueFunction(function=start)]
    )
