"""What a frame costs each task when it judges every frame, by the way that frames come in."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from road_context_ros.api import RoadContext
from road_context_ros.bench.feeds import Feed, camera_feed, gate_feed
from road_context_ros.bench.figures import Cost
from road_context_ros.bench.meters import cpu_seconds, milliseconds_each, python, running, stopped
from road_context_ros.bench.plan import Plan
from road_context_ros.core.parameters import Value
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND, nanoseconds
from road_context_ros.core.streams import CABIN, FRONT
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.image_files import decode_image
from road_context_ros.registry import FRONT_TASKS, TASKS, with_needs

ALL_FRONT = "front_camera"
CHOICES = (*FRONT_TASKS, ALL_FRONT, *TASKS[len(FRONT_TASKS) :])
UNPACED = ("collision", "passage")
FRAMES_A_REPEAT = 8
"""Few, as a raw 4K frame is 25 MB."""


class Load(NamedTuple):
    name: str
    """One of CHOICES, which are also the nodes' names."""

    @property
    def tasks(self) -> Sequence[str]:
        return FRONT_TASKS if self.name == ALL_FRONT else [self.name]

    @property
    def parameters(self) -> dict[str, Value]:
        return {f"{task}.rate": 1000.0 for task in with_needs(self.tasks) if task not in UNPACED}


def feeds(plan: Plan, names: Sequence[str]) -> Iterator[tuple[Feed, list[Load]]]:
    """Each input in turn, so that only one is in memory, and the tasks that it is for."""
    front = [Load(name) for name in names if name in (*FRONT_TASKS, ALL_FRONT)]
    cabin = [Load(name) for name in names if name in ("attention", "driver")]
    for stream, images, loads in ((FRONT, plan.road, front), (CABIN, plan.cabin, cabin)):
        for size in plan.sizes if loads else ():
            for compressed in (False, True):
                yield camera_feed(stream, images, size, compressed=compressed), loads
    if "passage" in names:
        yield gate_feed(), [Load("passage")]


def frames_a_repeat(feed: Feed, plan: Plan) -> int:
    return FRAMES_A_REPEAT if feed.stream.is_camera else len(feed.samples) // plan.repeats


def api(plan: Plan) -> Iterator[Cost]:
    for feed, loads in feeds(plan, plan.tasks):
        count = frames_a_repeat(feed, plan) + 1
        jpegs = (
            [memoryview(serialized.parse().data) for serialized in feed.serialized_messages]
            if feed.compressed
            else []
        )
        for load in loads:
            context = RoadContext(load.tasks, load.parameters)
            each = [
                milliseconds_each(_stepped(context, feed, jpegs, range(first, first + count)))
                for first in range(0, plan.repeats * count, count)
            ]
            yield Cost("api", load.name, feed.name, each)


def _stepped(
    context: RoadContext, feed: Feed, jpegs: Sequence[memoryview], indices: range
) -> Iterator[object]:
    for index in indices:
        time, sample = index / feed.rate, feed.samples[feed.place(index)]
        if jpegs:  # The API takes arrays, so its caller has to decode them whole.
            yield context.frame(time, decode_image(jpegs[feed.place(index)]))
        elif isinstance(sample, Frame):
            yield context.frame(time, sample.image.bgr)
        else:
            yield context.feed(replace(sample, stamp=nanoseconds(time)))


def process(plan: Plan) -> Iterator[Cost]:
    bag = plan.folder / "bag"
    for feed, loads in feeds(plan, plan.tasks):
        with bag_writer(bag) as write:
            for index in range(plan.repeats * frames_a_repeat(feed, plan) + 2):
                stamp = SECOND + nanoseconds(index / feed.rate)
                write(feed.topic, stamp, feed.serialized(index, stamp))
        for load in loads:
            marks = _cpu_by_stamp(load, str(bag))[:-1]  # The last may include its ending.
            ends = np.linspace(0, len(marks) - 1, min(plan.repeats + 1, len(marks))).astype(int)
            spans = np.diff(np.array(marks)[ends], axis=0)
            each = [1000 * cpu / (elapsed * feed.rate) for elapsed, cpu in spans.tolist()]
            yield Cost("process", load.name, feed.name, each)
        shutil.rmtree(bag)


def _cpu_by_stamp(load: Load, bag: str) -> list[tuple[float, float]]:
    """The CPU time that `process` had used as it printed each stamp's last result."""
    options = [f"--set={name}={value}" for name, value in load.parameters.items()]
    options += ["--tasks", ",".join(load.tasks), "--json"]
    with running(python("road_context_ros", "process", bag, *options)) as command:
        marks = {json.loads(line)["stamp"]: cpu_seconds(command) for line in command.stdout or ()}
        if command.wait():
            raise stopped(command)
    return list(marks.items())
