"""What the player plays: one input, or a drive with a cabin and a lane beside it."""

from dataclasses import dataclass

from road_context_ros.core.addresses import is_live, without_password
from road_context_ros.core.errors import InputError
from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.core.paths import expand_home
from road_context_ros.core.streams import CABIN, FRONT, GATE, Stream
from road_context_ros.io.recording import Recording, together
from road_context_ros.io.signal_logs import LogOptions
from road_context_ros.io.sources import ReadOptions, open_recording
from road_context_ros.registry import TASKS, streams_of


@dataclass(frozen=True, kw_only=True)
class Playlist(Parameters):
    """The player's inputs."""

    bag: str = parameter(
        "", "The bag, video, image folder or signal log to play, or a V4L2 device or RTSP address."
    )
    cabin_input: str = parameter("", "A second input, to play beside it as the cabin camera.")
    gate_input: str = parameter("", "A signal log to play beside it.")
    topics: str = parameter("", "The bag's topics where it leaves doubt: front=/a,cabin=/b.")
    fps: float = parameter(
        0.0,
        "The rate of an image folder or a bare stream, in Hz. 0 finds it out.",
        limits=(0, 1000),
    )

    def live_cameras(self) -> dict[Stream, str]:
        """The devices and addresses to read, if that is what the inputs are."""
        named = {FRONT: self.bag, CABIN: self.cabin_input, GATE: self.gate_input}
        live = {s: source for s, source in named.items() if s.is_camera and is_live(source)}
        if live and len(live) < sum(map(bool, named.values())):
            raise InputError("a live camera cannot be played beside a recording")
        return live


def open_playlist(playlist: Playlist, log: LogOptions | None = None) -> Recording:
    """Live cameras give their name and streams, and no records."""
    if live := playlist.live_cameras():
        return Recording(" + ".join(map(without_password, live.values())), tuple(live), tuple)
    log = log or LogOptions()
    pairs = (pair.strip().partition("=") for pair in playlist.topics.split(",") if pair)
    topics = {name: topic for name, _, topic in pairs}
    beside = {CABIN: playlist.cabin_input, GATE: playlist.gate_input}
    rest = [stream for stream in streams_of(TASKS) if not beside.get(stream)]
    inputs = [(playlist.bag, rest), *((path, [stream]) for stream, path in beside.items())]
    recordings = [
        open_recording(
            expand_home(path),
            ReadOptions(wanted=wanted, topics=topics, fps=playlist.fps, log=log, one_lane=True),
        )
        for path, wanted in inputs
        if path
    ]
    if not recordings:
        raise InputError("nothing to play; set the parameter `bag` to a bag, video, folder or log")
    return together(recordings)
