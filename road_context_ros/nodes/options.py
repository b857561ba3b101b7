"""The nodes' own parameters, which are read once at the start."""

from dataclasses import dataclass

from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.playlist import Playlist
from road_context_ros.registry import FRONT_TASKS

TRANSPORTS = ("auto", "raw", "compressed")


@dataclass(frozen=True, kw_only=True)
class NodeOptions(Parameters):
    """What every node but the player has."""

    autostart: bool = parameter(True, "Become active without a lifecycle manager.")
    transport: str = parameter(
        "auto",
        "Which of a camera's topics to read. compressed includes video. auto prefers raw.",
        choices=TRANSPORTS,
    )


@dataclass(frozen=True, kw_only=True)
class FrontCameraOptions(NodeOptions):
    """The front_camera node's own."""

    tasks: str = parameter(",".join(FRONT_TASKS), "The front tasks to run, with commas between.")


@dataclass(frozen=True, kw_only=True)
class VisualizerOptions(NodeOptions):
    """The visualizer's own."""

    activation: bool = parameter(False, "Show where the driver model looks on the cabin overlay.")


@dataclass(frozen=True, kw_only=True)
class PlayerOptions(Playlist):
    """What the player plays, and how."""

    speed: float = parameter(1.0, "How many times faster than real time.", limits=(0.01, 1000))
    loop: bool = parameter(False, "Start again at the end.")
    transport: str = parameter(
        "auto",
        "compressed publishes a video or folder as JPEG. A bag's images go out as recorded.",
        choices=TRANSPORTS,
    )
