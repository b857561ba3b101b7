"""Play a recording or a camera through the real nodes, and save what they say."""

import argparse
import heapq
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from road_context_ros.cli.guard import guarded
from road_context_ros.cli.options import positive
from road_context_ros.core.atomic import check_free, staged
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Result
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.streams import CABIN, COMPRESSED_IMAGE, FRONT
from road_context_ros.demo.simulated import CAMERA_HEIGHT, write_simulated_drive
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.results import write_result
from road_context_ros.io.messages.serialization import SerializedMessage, peek_stamp
from road_context_ros.io.recording import Recording
from road_context_ros.nodes.installed import executable, rviz_commands
from road_context_ros.nodes.listener import Listener, listening
from road_context_ros.nodes.topics import message_class
from road_context_ros.playlist import Playlist, open_playlist
from road_context_ros.registry import fed_by, find_task, nodes_for
from road_context_ros.viz.events import EventLog
from road_context_ros.viz.video_overlay import film

Heard = list[tuple[Stamp, Result]]
Write = Callable[[str, Stamp, SerializedMessage], None]
Process = subprocess.Popen[bytes]
START_TIMEOUT, FIRST_FRAME_TIMEOUT = 120.0, 60.0
SIMULATED = (
    "No input given: the drive, the driver and the toll lane are simulated.\n"
    "The models were taught these drawings, so this shows the nodes at work and not their accuracy."
)


def main() -> int:
    options = _parse_arguments()
    out = options.out or Path("demo_output", time.strftime("%Y-%m-%d_%H-%M-%S"))
    bag, video = out / "results", out / "annotated.mp4"
    for target in (bag, video):
        check_free(target, overwrite=False)
    playlist = Playlist(
        bag=options.input, cabin_input=options.cabin, topics=options.topics, fps=options.fps
    )
    simulated = not (options.input or options.cabin)
    if simulated:
        print(SIMULATED, flush=True)
        with staged(out / "simulated_drive", overwrite=False) as draft:
            write_simulated_drive(draft)
        playlist = replace(playlist, bag=str(out / "simulated_drive"))
    recording = open_playlist(playlist)

    # A domain of its own keeps the demo's /clock away from other nodes on this computer.
    os.environ.setdefault("ROS_DOMAIN_ID", str(random.randint(1, 101)))
    height = options.camera_height or (CAMERA_HEIGHT if simulated else 0.0)
    if playlist.live_cameras():
        # What the camera showed is kept, to be drawn on afterwards.
        with staged(out / "camera", overwrite=False) as draft, bag_writer(draft) as write:
            heard = _run_nodes(
                recording, height, partial(_relay, playlist, recording, options.seconds, write)
            )
        recording = open_playlist(Playlist(bag=str(out / "camera")))
    else:
        heard = _run_nodes(recording, height, partial(_replay, playlist, options.speed))
    with staged(bag, overwrite=False) as draft, bag_writer(draft) as write:
        for clock, result in heard:
            write(result.topic, clock, write_result(result))
    print(f"Output bag: {bag.resolve()}", flush=True)
    with staged(video, overwrite=False) as draft:
        cabin = simulated or bool(options.cabin) or recording.streams == (CABIN,)
        _annotate(recording, heard, draft, cabin=cabin)
    print(f"Annotated video: {video.resolve()}")
    return 0


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    kinds = "a bag, video, image folder, signal log, V4L2 device or RTSP address; else simulated"
    parser.add_argument("input", nargs="?", default="", metavar="INPUT", help=kinds)
    parser.add_argument("--cabin", default="", metavar="INPUT", help="the cabin camera's input")
    parser.add_argument("--topics", default="", help="a bag's topics: front=/a,cabin=/b")
    parser.add_argument(
        "--fps", type=positive, default=0.0, help="the rate of an image folder or a bare stream"
    )
    parser.add_argument(
        "--camera-height", type=positive, metavar="METRES", help="default: estimated"
    )
    parser.add_argument("--speed", type=positive, default=1.0, help="times real time")
    parser.add_argument(
        "--seconds", type=positive, default=30.0, help="how long to watch a live camera"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: demo_output/<time>")
    return parser.parse_args()


def _run_nodes(
    recording: Recording, camera_height: float, play: Callable[[Listener, Sequence[Process]], None]
) -> Heard:
    tasks = fed_by(recording.streams)
    heard: Heard = []
    event_log = EventLog()

    def hear(clock: Stamp, result: Result) -> None:
        heard.append((clock, result))
        for line in event_log.tell(result):
            print(line, flush=True)

    mounting = {"camera_height": camera_height} if camera_height else {}  # A 0 would override TF.
    with ExitStack() as stack:
        names = nodes_for(tasks)
        print(
            f"Starting {', '.join(names)} in ROS domain {os.environ['ROS_DOMAIN_ID']}.", flush=True
        )
        nodes = [stack.enter_context(_node(name, use_sim_time=True, **mounting)) for name in names]
        if os.environ.get("DISPLAY") and shutil.which("rviz2"):
            stack.enter_context(_node("visualizer", use_sim_time=True))
            for command in rviz_commands():
                stack.enter_context(_process(command))
        listener = stack.enter_context(listening([find_task(t).result for t in tasks], hear))
        deadline = time.monotonic() + START_TIMEOUT
        while not listener.connected():
            listener.listen(0.1)
            if time.monotonic() > deadline or not _running(*nodes):
                raise InputError("the nodes did not start")
        play(listener, nodes)
    if not heard and tasks != ["passage"]:
        raise InputError(f"{recording.name}: gave no results; `road-context process` says why")
    return heard


def _replay(playlist: Playlist, speed: float, listener: Listener, nodes: Sequence[Process]) -> None:
    with _node("player", **asdict(playlist), speed=speed) as player:
        while _running(player, *nodes):
            listener.listen(0.1)
        listener.listen(1.0)
        if player.poll() != 0 or not _running(*nodes):
            raise InputError("a node stopped early")


def _relay(
    playlist: Playlist,
    cameras: Recording,
    seconds: float,
    write: Write,
    listener: Listener,
    nodes: Sequence[Process],
) -> None:
    """Watch for `seconds` from the first frame, or until Ctrl-C."""
    began = 0.0

    def keep(topic: str, data: bytes) -> None:
        nonlocal began
        began = began or time.monotonic()
        write(topic, peek_stamp(data), SerializedMessage(COMPRESSED_IMAGE, data))

    for topic in (f"{stream.topic}/compressed" for stream in cameras.streams):
        kind = message_class(COMPRESSED_IMAGE)
        listener.create_subscription(kind, topic, partial(keep, topic), 30, raw=True)
    print(f"Watching {cameras.name} for {seconds:g} s, or until Ctrl-C.", flush=True)
    deadline = time.monotonic() + FIRST_FRAME_TIMEOUT
    player = _node("player", "warn", **asdict(playlist), transport="compressed")
    with player as process, suppress(KeyboardInterrupt):
        while time.monotonic() < (began + seconds if began else deadline):
            if not _running(process, *nodes):
                raise InputError("a node stopped early")
            listener.listen(0.1)
    if not began:
        raise InputError(f"{cameras.name}: gave no picture")


def _running(*processes: Process) -> bool:
    return all(process.poll() is None for process in processes)


def _node(
    name: str, level: str = "error", /, **parameters: object
) -> AbstractContextManager[Process]:
    arguments = [str(executable(name)), "--ros-args", "--log-level", level]
    for key, value in parameters.items():
        arguments += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    return _process(arguments)


@contextmanager
def _process(command: Sequence[str]) -> Iterator[Process]:
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


def _annotate(recording: Recording, heard: Heard, path: Path, *, cabin: bool) -> None:
    """Draw afterwards, so that drawing takes no time from the nodes."""
    queues = defaultdict[str, deque[tuple[Stamp, Result]]](deque)
    for clock, result in heard:
        queues[result.task].append((clock, result))
    with film(path, recording.streams, cabin=cabin) as draw:
        for record in tqdm(recording.records(), "drawing", recording.count, leave=False, delay=2):
            try:
                sample = record.sample()
            except InputError:
                sample = None
            # A result was heard after its frame, but belongs on it. No topic's stamp is zero.
            own = max(sample.time, 1) if sample and sample.stream is FRONT else None
            due = []
            for queue in queues.values():
                while queue and (queue[0][0] <= record.arrival or queue[0][1].stamp == own):
                    due.append(queue.popleft()[1])
            draw(record.arrival, sample, due)
        for clock, result in heapq.merge(*queues.values(), key=lambda late: late[0]):
            draw(clock, None, [result])


if __name__ == "__main__":
    sys.exit(guarded(main, "demo"))
