"""List a recording's topics, rates, encodings and gaps, and say which tasks can run, and how."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from road_context_ros.cli.options import TOPIC_FLAGS, add_reading, named_topics
from road_context_ros.core.errors import InputError
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import seconds
from road_context_ros.core.streams import (
    CABIN,
    FRONT,
    FRONT_INFO,
    GATE,
    GATE_CAMERA,
    RADAR,
    Stream,
    camera_info_beside,
)
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.bags.reader import Bag, bag_files
from road_context_ros.io.bags.topics import choose_topics
from road_context_ros.io.journal import is_journal
from road_context_ros.io.sources import ReadOptions, open_recording
from road_context_ros.io.survey import Channel, survey_bag, survey_recording
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.region import propose_region
from road_context_ros.registry import TASKS, fed_by, find_task, nodes_for, streams_of

LAUNCH = ("ros2", "launch", "road_context_ros")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT")
    add_reading(parser)


def run(options: Namespace) -> int:
    path = options.input
    how = ReadOptions(wanted=streams_of(TASKS), topics=named_topics(options), fps=options.fps)
    if path.exists() and bag_files(path):
        bag = Bag(path)
        _print_channels(path, survey_bag(bag))
        chosen = choose_topics(bag, how.wanted, how.topics)
    else:
        recording = open_recording(path, how)
        _print_channels(path, survey_recording(recording))
        chosen = {stream: stream.topic for stream in recording.streams}
    _print_table([("TASK", "CAN RUN", "INPUT"), *(_prospect(task, chosen) for task in TASKS)])
    region = _propose_region(path, how, chosen)
    if FRONT in chosen:
        intrinsics = "" if FRONT_INFO in chosen else "camera_calibration and "
        print(f"Metres are approximate until you set {intrinsics}camera_height.\n")
    if fed_by(chosen):
        for purpose, command in _commands(path, how, chosen, region):
            print(f"{purpose}:\n  {shlex.join(command)}")
    return 0


def _print_channels(path: Path, channels: Sequence[Channel]) -> None:
    if not (cadences := [channel.cadence for channel in channels if channel.cadence.count]):
        raise InputError(f"{path}: holds no messages")
    first, last = min(c.first for c in cadences), max(c.last for c in cadences)
    print(f"{path}: {seconds(last - first):.1f} s, {sum(c.count for c in cadences):,} messages\n")
    rows = [
        (
            name,
            kind.rpartition("/")[2],
            f"{cadence.count:,}",
            cadence.describe_rate(),
            # Gate signals are sent when they change, so their silence is no gap.
            "" if kind in GATE.types else cadence.describe_gaps(first),
            content,
        )
        for name, kind, cadence, content in channels
    ]
    _print_table([("TOPIC", "TYPE", "MESSAGES", "RATE", "GAPS", "CONTENT"), *rows])


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print()


def _prospect(task: str, chosen: Mapping[Stream, str]) -> tuple[str, str, str]:
    streams = find_task(task).streams
    if not fed_by(chosen, [task]):
        return task, "no", f"nothing found for {streams[0].name}"
    return task, "yes", ", ".join(f"{s.name}: {chosen[s]}" for s in streams if s in chosen)


def _propose_region(path: Path, how: ReadOptions, chosen: Mapping[Stream, str]) -> str:
    """For a gate camera, or a lone camera that proves to stand still."""
    camera = GATE_CAMERA if GATE_CAMERA in chosen else FRONT
    if camera not in chosen or RADAR in chosen or (camera is FRONT and CABIN in chosen):
        return ""
    recording = open_recording(path, how)

    def frames() -> Iterator[Frame]:
        for record in (record for record in recording.records() if record.stream is camera):
            with suppress(InputError):
                if isinstance(frame := record.sample(), Frame):
                    yield replace(frame, stream=GATE_CAMERA, stamp=record.arrival)

    if proposal := propose_region(frames, PassageModel.load("", Runtime())):
        print(
            f"The camera stands still. From where things move, set passage.camera_region to"
            f" {proposal.region}:\nit counts {proposal.vehicles} vehicles in the first"
            f" {proposal.duration:.0f} s. Check it in the video; each lane needs its own.\n"
        )
    elif camera is GATE_CAMERA:
        print("No passage.camera_region is proposed: the camera moves, or nothing passes it.\n")
    return proposal.region if proposal else ""


def _commands(
    path: Path, how: ReadOptions, chosen: Mapping[Stream, str], region: str
) -> Iterator[tuple[str, list[str]]]:
    def remappings(tasks: Sequence[str]) -> list[str]:
        # The nodes add /compressed by themselves.
        topics = {s: chosen[s].removesuffix("/compressed") for s in chosen}
        usual = {s: s.topic for s in topics}
        usual[FRONT_INFO] = camera_info_beside(topics.get(FRONT, FRONT.topic)).lstrip("/")
        moved = [s for s in streams_of(tasks) if s in topics and topics[s].lstrip("/") != usual[s]]
        return [f"{stream.name}_topic:={topics[stream]}" for stream in moved]

    tasks = fed_by(chosen)
    process = ["road-context", "process", str(path), "--report", "report.html"]
    replay = [*LAUNCH, "replay.launch.py", f"bag:={path}", *remappings(tasks)]
    for name, topic in how.topics.items():
        process += [f"--{name}", topic] if name in TOPIC_FLAGS else ["--topic", f"{name}={topic}"]
    if how.fps:
        process += ["--fps", f"{how.fps:g}"]
        replay.append(f"fps:={how.fps:g}")
    yield "Report on it", process
    if region:
        count = [*process[:3], "--tasks", "passage", "--set", f"passage.camera_region={region}"]
        if GATE_CAMERA in chosen:
            count += process[5:]
        elif bag_files(path):
            count += ["--topic", f"{GATE_CAMERA.name}={chosen[FRONT]}"]
        elif how.fps:
            count += ["--fps", f"{how.fps:g}"]
        yield "Count its vehicles", [*count, "--video", "lane.mp4"]
    if is_journal(path):
        return
    yield "Replay it through the nodes", replay
    if aboard := [task for task in tasks if task != "passage"]:
        idle = [
            f"{node}:=false" for node in ("front_camera", "driver") if node not in nodes_for(aboard)
        ]
        yield "Run on the vehicle", [*LAUNCH, "vehicle.launch.py", *remappings(aboard), *idle]
    if "passage" in tasks:
        yield "Run at the lane", [*LAUNCH, "gate.launch.py", *remappings(["passage"])]
