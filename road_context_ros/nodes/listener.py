"""A node that hands each result to a function, for the demo."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.node import Node
from rclpy.parameter import Parameter

from road_context_ros.core.results import Result
from road_context_ros.core.stamps import Stamp
from road_context_ros.nodes.context import ros_running
from road_context_ros.nodes.topics import follow_results


class Listener(Node):
    """Subscribes to each kind of result, and calls `hear` with the clock and the result."""

    def __init__(
        self, kinds: Sequence[type[Result]], hear: Callable[[Stamp, Result], None]
    ) -> None:
        super().__init__("demo", parameter_overrides=[Parameter("use_sim_time", value=True)])
        self._topics = [kind.topic for kind in kinds]
        for kind in kinds:
            follow_results(
                self, kind, lambda r: hear(self.get_clock().now().nanoseconds or r.stamp, r)
            )

    def connected(self) -> bool:
        return all(self.count_publishers(topic) for topic in self._topics)

    def listen(self, duration: float) -> None:
        end = time.monotonic() + duration
        while (left := end - time.monotonic()) > 0:
            rclpy.spin_once(self, timeout_sec=min(left, 0.1))  # Ctrl-C is seen between waits.


@contextmanager
def listening(
    kinds: Sequence[type[Result]], hear: Callable[[Stamp, Result], None]
) -> Iterator[Listener]:
    with ros_running():
        listener = Listener(kinds, hear)
        try:
            yield listener
        finally:
            listener.destroy_node()
