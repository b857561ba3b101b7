"""A node that publishes serialised messages as it is handed them, for the benchmark."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.node import Node

from road_context_ros.io.messages.serialization import SerializedMessage
from road_context_ros.nodes.context import ros_running
from road_context_ros.nodes.topics import advertise

DEPTH = 5


class Sender(Node):
    def __init__(self, namespace: str) -> None:
        super().__init__("sender", namespace=namespace)
        self._outputs: dict[str, Any] = {}

    def send(self, topic: str, serialized: SerializedMessage) -> None:
        if topic not in self._outputs:
            self._outputs[topic] = advertise(self, serialized.type, topic, DEPTH)
        self._outputs[topic].publish(serialized.data)

    def keep_only(self, topics: Collection[str]) -> None:
        """A node reads a camera's raw topic for as long as that has a publisher."""
        for topic in self._outputs.keys() - topics:
            self.destroy_publisher(self._outputs.pop(topic))

    def is_heard(self, topic: str) -> bool:
        return bool(self._outputs[topic].get_subscription_count())


@contextmanager
def sending(namespace: str) -> Iterator[Sender]:
    with ros_running():
        sender = Sender(namespace)
        try:
            yield sender
        finally:
            sender.destroy_node()
