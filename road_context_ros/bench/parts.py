"""The parts of the benchmark."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec

from road_context_ros.bench import costs, peer
from road_context_ros.bench.figures import Comparison, Cost
from road_context_ros.bench.plan import Plan

ROS_MODULES = ("rclpy", "road_context_ros.msg")
OFFLINE = ("front", "api", "process")
PARTS = ("front", "live", "overload", "one-core", "api", "process", "nodes")


def can_run(part: str) -> bool:
    return part in OFFLINE or all(map(find_spec, ROS_MODULES))


def run_part(part: str, plan: Plan) -> Iterator[Comparison | Cost]:
    parts: dict[str, Callable[[Plan], Iterator[Comparison | Cost]]]
    if part in OFFLINE:
        parts = {"front": peer.front_tasks, "api": costs.api, "process": costs.process}
    else:
        from road_context_ros.bench import live  # Only these need ROS.

        parts = {
            "live": live.overhead,
            "overload": live.overload,
            "one-core": live.one_core,
            "nodes": live.nodes,
        }
    return parts[part](plan)
