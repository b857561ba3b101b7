"""The publishers of a node's results, and of the topics that are derived from them."""

from collections.abc import Iterable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from road_context_ros.core.results import DriverState, Result
from road_context_ros.core.streams import IMAGE
from road_context_ros.io.messages.images import image_message
from road_context_ros.io.messages.results import type_name, write_result
from road_context_ros.io.messages.serialization import header_message
from road_context_ros.io.messages.standard import STANDARD_TOPICS, DerivedTopic
from road_context_ros.nodes.topics import ACTIVATION_TOPIC, advertise, missing_package, result_qos


def _activation_image(state: DriverState) -> Any:
    if state.activation is None:
        return None
    return image_message(header_message(state.stamp, state.frame_id), state.activation)


DERIVED_TOPICS = (
    *STANDARD_TOPICS,
    DerivedTopic(ACTIVATION_TOPIC, IMAGE, DriverState, _activation_image),
)


class Outputs:
    """A task's main result is always published. The rest are made only for a subscriber."""

    def __init__(self, node: Node, kinds: Iterable[type[Result]]) -> None:
        self._node = node
        self._results = {
            kind: advertise(node, type_name(kind), kind.topic, result_qos(kind)) for kind in kinds
        }
        wanted = [derived for derived in DERIVED_TOPICS if derived.source in self._results]
        self._derived = {
            derived: advertise(node, derived.type_name, derived.topic, 5)
            for derived in wanted
            if not missing_package(derived.type_name)
        }
        self.left_out = {d.topic: d.type_name for d in wanted if d not in self._derived}
        """The type of each topic whose package is not installed."""

    def publish(self, result: Result) -> None:
        output = self._results[type(result)]
        if not result.secondary or _is_wanted(output):
            output.publish(bytes(write_result(result).data))
        for derived, output in self._derived.items():
            wanted = derived.source is type(result) and _is_wanted(output)
            if wanted and (serialized := derived.write(result)):
                output.publish(bytes(serialized.data))

    def close(self) -> None:
        for outputs in (self._results, self._derived):
            while outputs:
                self._node.destroy_publisher(outputs.popitem()[1])


def _is_wanted(output: Any) -> bool:
    kept = output.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    return kept or bool(output.get_subscription_count())
