"""The parts of the benchmark, and what each needs beyond what running does."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from road_context_ros.bench.figures import Comparison, Cost
from road_context_ros.bench.plan import Plan

TRAINING, ROS = "the training libraries", "ROS, and this package built with colcon"
MODULES = {
    TRAINING: ("torch", "torchvision", "timm", "onnx"),
    ROS: ("rclpy", "road_context_ros.msg"),
}


class Part(NamedTuple):
    module: str
    """Imported only when the part runs."""
    function: str
    needs: tuple[str, ...] = ()

    def lacks(self) -> list[str]:
        return [need for need in self.needs if not all(map(find_spec, MODULES[need]))]

    def run(self, plan: Plan) -> Iterator[Comparison | Cost]:
        yield from getattr(import_module(f"{__package__}.{self.module}"), self.function)(plan)


# Memory comes first: once this process has PyTorch, it would share the baseline's pages.
PARTS = {
    "memory": Part("live", "memory", (TRAINING, ROS)),
    "start": Part("start", "first_result", (TRAINING,)),
    "front": Part("eager", "front_tasks", (TRAINING,)),
    "models": Part("eager", "models", (TRAINING,)),
    "hog-svm": Part("models", "hog_svm", (TRAINING,)),
    "passage": Part("eager", "passage", (TRAINING,)),
    "live": Part("live", "overhead", (ROS,)),
    "overload": Part("live", "overload", (ROS,)),
    "one-core": Part("live", "one_core", (ROS,)),
    "api": Part("costs", "api"),
    "process": Part("costs", "process"),
    "nodes": Part("live", "nodes", (ROS,)),
}
