"""What the player plays: one input, or a drive with a cabin and a lane beside it."""

from dataclasses import dataclass
from pathlib import Path

from road_context_ros.core.errors import InputError
from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.core.streams import CABIN, GATE
from road_context_ros.io.recording import Recording, together
from road_context_ros.io.signal_logs import LogOptions
from road_context_ros.io.sources import FOLDER_FPS, ReadOptions, open_recording
from road_context_ros.registry import TASKS, streams_of


@dataclass(frozen=True, kw_only=True)
class Playlist(Parameters):
    bag: str = parameter("", "The bag, video, image folder or signal log to play.")
    cabin_input: str = parameter("", "A second input, to play beside it as the cabin camera.")
    gate_input: str = parameter("", "A signal log to play beside it.")
    topics: str = parameter("", "The bag's topics where it leaves doubt: front=/a,cabin=/b.")
    fps: float = parameter(FOLDER_FPS, "An image folder's rate, in Hz.", limits=(0.01, 1000))


def open_playlist(playlist: Playlist, log: LogOptions | None = None) -> Recording:
    log = log or LogOptions()
    pairs = (pair.strip().partition("=") for pair in playlist.topics.split(",") if pair)
    topics = {name: topic for name, _, topic in pairs}
    beside = {CABIN: playlist.cabin_input, GATE: playlist.gate_input}
    rest = [stream for stream in streams_of(TASKS) if not beside.get(stream)]
    inputs = [(playlist.bag, rest), *((path, [stream]) for stream, path in beside.items())]
    recordings = [
        open_recording(
            Path(path).expanduser(),
            ReadOptions(wanted=wanted, topics=topics, fps=playlist.fps, log=log, one_lane=True),
        )
        for path, wanted in inputs
        if path
    ]
    if not recordings:
        raise InputError("nothing to play; set the parameter `bag` to a bag, video, folder or log")
    return together(recordings)
