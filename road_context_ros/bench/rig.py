"""Frames go from memory into the real nodes, and another process times what comes out.

The nodes share one core, and all else keeps off it where there is another.
"""

import math
import os
import random
import time
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import numpy as np

from road_context_ros.bench.feeds import Feed
from road_context_ros.bench.meters import Process, cpu_seconds, pinned, python, running, stopped
from road_context_ros.core.errors import InputError
from road_context_ros.core.parameters import Value
from road_context_ros.core.stamps import Stamp, nanoseconds, seconds
from road_context_ros.core.types import Array
from road_context_ros.io.messages.results import type_name
from road_context_ros.nodes.installed import executable
from road_context_ros.nodes.sender import Sender, sending
from road_context_ros.registry import find_task

STOPWATCH = "road_context_ros.nodes.stopwatch"
START_TIMEOUT = 120.0
MOMENT, WARM_UP, LONGEST_DELAY = 0.015, 0.2, 1.0
CORES = os.sched_getaffinity(0)
NODES_CORE = {max(CORES)}
NAMESPACE = f"/bench_{os.getpid()}"
DOMAIN = random.choice(list({str(n) for n in range(1, 102)} - {os.environ.get("ROS_DOMAIN_ID")}))


@dataclass(frozen=True)
class Trial:
    """What one playing of the feeds cost."""

    cpu: float
    """Seconds, for all the nodes."""
    delays: Sequence[Array]
    """For each feed, seconds from each stamp to its last result. NaN where there was none."""

    @property
    def milliseconds(self) -> float:
        """Of CPU, for each of the first feed's frames that was answered."""
        return 1000 * self.cpu / max(int(np.isfinite(self.delays[0]).sum()), 1)

    def dropped(self, feeds: int = 1) -> float:
        """The share of the first feeds' frames that got no result."""
        return float(np.isnan(np.hstack(self.delays[:feeds])).mean())


def latency(delays: Array, percentile: float) -> float:
    """In milliseconds, over the frames that were answered."""
    answered = delays[np.isfinite(delays)]
    return 1000 * float(np.percentile(answered, percentile)) if len(answered) else math.nan


@dataclass
class Rig:
    """Running nodes, the sender that feeds them, and the log of their answers."""

    sender: Sender
    nodes: Sequence[Process]
    heard: IO[str]
    played: int = 0

    def repeat(self, feeds: Sequence[Feed], duration: float, repeats: int) -> list[Trial]:
        self.sender.keep_only([feed.topic for feed in feeds])
        self._warm_up(feeds)
        return [self._play(feeds, duration) for _ in range(repeats)]

    def _play(self, feeds: Sequence[Feed], duration: float) -> Trial:
        # No two feeds share a stamp, so that a result's stamp says which message it answers.
        schedule = sorted(
            (nanoseconds(index / feed.rate) + which, which, index)
            for which, feed in enumerate(feeds)
            for index in range(math.ceil(duration * feed.rate))
        )
        stamps: list[list[Stamp]] = [[] for _ in feeds]
        before, start = self._cpu(), time.time_ns() + nanoseconds(0.01)
        for offset, which, index in schedule:
            stamp = max(start + offset, time.time_ns())
            serialized = feeds[which].serialized(self.played + index, stamp)
            time.sleep(max(seconds(stamp - time.time_ns()), 0))
            self.sender.send(feeds[which].topic, serialized)
            stamps[which].append(stamp)
        cameras = (sent for feed, sent in zip(feeds, stamps, strict=True) if feed.stream.is_camera)
        delays = self._delays({sent[-1] for sent in cameras})
        cpu, self.played = self._cpu() - before, self.played + len(stamps[0])
        return Trial(cpu, [np.array([delays.get(s, math.nan) for s in sent]) for sent in stamps])

    def _delays(self, awaited: Set[Stamp]) -> dict[Stamp, float]:
        """Listen until one moment after the awaited stamps have been answered."""
        delays: dict[Stamp, float] = {}
        deadline, answered = time.monotonic() + LONGEST_DELAY, False
        while not answered and time.monotonic() < deadline:
            answered = awaited <= delays.keys()
            time.sleep(MOMENT)
            pairs = (map(int, line.split()) for line in self.heard.readlines())
            delays |= {stamp: seconds(arrival - stamp) for stamp, arrival in pairs}
        return delays

    def _warm_up(self, feeds: Sequence[Feed]) -> None:
        """Play until every input has a listener, and every camera an answer."""
        deadline = time.monotonic() + START_TIMEOUT
        while time.monotonic() < deadline:
            run = self._play(feeds, WARM_UP)
            if all(
                np.isfinite(delays).any()
                if feed.stream.is_camera
                else self.sender.is_heard(feed.topic)
                for feed, delays in zip(feeds, run.delays, strict=True)
            ):
                self._play(feeds, WARM_UP)
                return
        raise InputError(f"the nodes gave no answer to {feeds[0].name} frames")

    def _cpu(self) -> float:
        for node in self.nodes:
            if node.poll() is not None:
                raise stopped(node)
        return sum(map(cpu_seconds, self.nodes))


@contextmanager
def task_nodes(
    names: Sequence[str], tasks: Sequence[str], parameters: Mapping[str, Value] | None = None
) -> Iterator[Rig]:
    arguments = ["--ros-args", "--log-level", "error", "-r", f"__ns:={NAMESPACE}"]
    for name, value in (parameters or {}).items():
        arguments += ["-p", f"{name}:={value}"]
    kinds = [find_task(task).result for task in tasks]
    with _apart() as (sender, log), ExitStack() as stack:
        outputs = (f"{NAMESPACE}/{kind.topic}={type_name(kind)}" for kind in kinds)
        stack.enter_context(running(python(STOPWATCH, *outputs), log))
        with pinned(NODES_CORE):
            nodes = [stack.enter_context(running([executable(name), *arguments])) for name in names]
        yield Rig(sender, nodes, stack.enter_context(Path(log.name).open()))


@contextmanager
def receiving_node(feed: Feed) -> Iterator[Rig]:
    """A node that only receives, and does not even deserialise. It has our allocator settings."""
    command = python(
        STOPWATCH, f"{NAMESPACE}/{feed.topic}={feed.serialized_messages[0].type}", "--tuned"
    )
    with _apart() as (sender, log), ExitStack() as stack:
        with pinned(NODES_CORE):
            node = stack.enter_context(running(command, log))
        yield Rig(sender, [node], stack.enter_context(Path(log.name).open()))


@contextmanager
def _apart() -> Iterator[tuple[Sender, IO[str]]]:
    """Made-up frames must never reach a robot's nodes, on this computer or another."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ.update(ROS_DOMAIN_ID=DOMAIN, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    with (
        pinned(CORES - NODES_CORE or CORES),
        sending(NAMESPACE) as sender,
        NamedTemporaryFile("w") as log,
    ):
        yield sender, log
