"""Simulated time that is read on demand.

rclpy wakes Python for each /clock message, and a simulator sends a thousand a second.
"""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.time_source import CLOCK_TOPIC

from road_context_ros.nodes.topics import take_message


class _NeverWaitedOn(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class PolledClock(Node):
    """Hides rclpy's /clock subscription from the executor; `get_clock` takes its newest message."""

    _clock_input: Any = None

    def create_subscription(self, msg_type: Any, topic: str, *args: Any, **options: Any) -> Any:
        if topic != CLOCK_TOPIC:
            return super().create_subscription(msg_type, topic, *args, **options)
        options["callback_group"] = _NeverWaitedOn()
        self._clock_input = super().create_subscription(msg_type, topic, *args, **options)
        return self._clock_input

    def destroy_subscription(self, subscription: Any) -> bool:
        if subscription is self._clock_input:
            self._clock_input = None
        return bool(super().destroy_subscription(subscription))

    def get_clock(self) -> Any:
        if self._clock_input and (taken := take_message(self._clock_input)):
            self._clock_input.callback(taken[0])
        return super().get_clock()
