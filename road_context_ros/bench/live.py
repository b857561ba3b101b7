"""Comparisons of the live nodes."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean
from unittest.mock import patch

import numpy as np

from road_context_ros.bench import costs
from road_context_ros.bench.feeds import Feed, camera_feed, radar_feed
from road_context_ros.bench.figures import Comparison, Cost
from road_context_ros.bench.meters import megabytes
from road_context_ros.bench.plan import Plan
from road_context_ros.bench.rig import Trial, latency, receiving_node, task_nodes
from road_context_ros.core.stamps import SECOND, nanoseconds
from road_context_ros.core.streams import CABIN, FRONT
from road_context_ros.core.types import Array
from road_context_ros.inference.network import Network
from road_context_ros.io.messages.results import write_result
from road_context_ros.io.messages.samples import read_sample
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import FRONT_TASKS, TASKS, Configuration, nodes_for

VEHICLE_TASKS = [task for task in TASKS if task != "passage"]
CABIN_RATE = 15
OVERLOAD = 2
"""How many times more frames are sent than the tasks have time for."""


def overhead(plan: Plan) -> Iterator[Comparison]:
    for compressed in (False, True):
        feed = camera_feed(FRONT, plan.road, "720p", compressed=compressed)
        with task_nodes(nodes_for(FRONT_TASKS), FRONT_TASKS) as rig:
            ours = rig.repeat([feed], plan.seconds, plan.repeats)
        whole, inference = np.transpose([*_without_ros(feed, plan)])
        with receiving_node(feed) as rig:
            receiving = rig.repeat([feed], plan.seconds, plan.repeats)
        yield Comparison(
            what=f"Live CPU a frame, {feed.name}",
            unit="ms",
            ours=[run.milliseconds for run in ours],
            beside="A bare receiver, and bare inference",
            theirs=(inference + [run.milliseconds for run in receiving]).tolist(),
            saving=False,
        )
        yield Comparison(
            what=f"Live latency, 99th percentile, {feed.name}",
            unit="ms",
            ours=[latency(run.delays[0], 99) for run in ours],
            beside="Mean processing, and median transport",
            theirs=(whole + [latency(run.delays[0], 50) for run in receiving]).tolist(),
            saving=False,
        )


def overload(plan: Plan) -> Iterator[Comparison]:
    feed = camera_feed(FRONT, plan.road, "720p")
    rate = round(OVERLOAD * 1000 / next(_without_ros(feed, plan))[0])
    with task_nodes(nodes_for(FRONT_TASKS), FRONT_TASKS) as rig:
        runs = rig.repeat([replace(feed, rate=rate)], plan.seconds, plan.repeats)
    thirds = [[latency(part, 50) for part in np.array_split(run.delays[0], 3)] for run in runs]
    dropped = fmean(run.dropped() for run in runs)
    yield Comparison(
        what=f"Median latency in the last third of an overload ({rate} Hz, {dropped:.0%} dropped)",
        unit="ms",
        ours=[last for _, _, last in thirds],
        beside="The first third",
        theirs=[first for first, _, _ in thirds],
        saving=False,
    )


def one_core(plan: Plan) -> Iterator[Comparison]:
    for compressed in (False, True):
        feeds = _vehicle_feeds(plan, compressed=compressed)
        with task_nodes(nodes_for(VEHICLE_TASKS), VEHICLE_TASKS) as rig:
            runs = rig.repeat(feeds, plan.seconds, plan.repeats)
            memory = sum(map(megabytes, rig.nodes))
        stack = f"The vehicle stack on one core, {feeds[0].name}"
        shares = [100 * run.cpu / plan.seconds for run in runs]
        yield Comparison(what=f"{stack}: memory", unit="MB", ours=[memory])
        dropped = [100 * run.dropped(feeds=2) for run in runs]
        yield Comparison(what=f"{stack}: CPU", unit="%", ours=shares)
        yield Comparison(what=f"{stack}: frames dropped", unit="%", ours=dropped)


def nodes(plan: Plan) -> Iterator[Cost]:
    for name in plan.tasks:
        load = costs.Load(name)
        with task_nodes([name], load.tasks, load.parameters) as rig:
            for feed, _ in costs.feeds(plan, [name]):
                runs = rig.repeat([feed], costs.FRAMES_A_REPEAT / feed.rate, plan.repeats)
                yield _cost(name, feed, runs)


def _cost(name: str, feed: Feed, runs: list[Trial]) -> Cost:
    if not feed.stream.is_camera:  # Few signals have a result of their own.
        return Cost("nodes", name, feed.name, [1000 * r.cpu / len(r.delays[0]) for r in runs])
    dropped = fmean(run.dropped() for run in runs)
    return Cost("nodes", name, feed.name, [run.milliseconds for run in runs], dropped)


def _vehicle_feeds(plan: Plan, *, compressed: bool) -> list[Feed]:
    front = camera_feed(FRONT, plan.road, "720p", compressed=compressed)
    cabin = camera_feed(CABIN, plan.cabin, "480p", compressed=compressed)
    return [front, replace(cabin, rate=CABIN_RATE), radar_feed()]


def _without_ros(feed: Feed, plan: Plan) -> Iterator[tuple[float, float]]:
    """For each repeat, the milliseconds from a message to its results, and those in networks."""
    pipeline = Pipeline(FRONT_TASKS, Configuration())
    for repeat in range(plan.repeats):
        whole = 0.0
        with _timing_networks() as runs:
            for index in range(repeat * plan.frames, (repeat + 1) * plan.frames):
                stamp = SECOND + nanoseconds(index / feed.rate)
                serialized, start = feed.serialized(index, stamp), time.process_time()
                list(map(write_result, pipeline.feed(read_sample(FRONT, serialized), stamp)))
                whole += time.process_time() - start
        yield 1000 * whole / plan.frames, 1000 * sum(runs) / plan.frames


@contextmanager
def _timing_networks() -> Iterator[list[float]]:
    """Collects the CPU seconds of each network's run."""
    runs: list[float] = []
    run = Network.run

    def timed(network: Network, inputs: Mapping[str, Array]) -> dict[str, Array]:
        start = time.process_time()
        outputs = run(network, inputs)
        runs.append(time.process_time() - start)
        return outputs

    with patch.object(Network, "run", timed):
        yield runs
