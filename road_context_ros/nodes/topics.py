"""Publishers and subscriptions of serialised messages, with our QoS."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

from road_context_ros.core.results import Passage, Result
from road_context_ros.io.messages.results import read_result, type_name
from road_context_ros.io.messages.serialization import prepare

ACTIVATION_TOPIC = "road_context/cabin/activation"
PASSAGES_KEPT = 1000
QUEUE_POLICIES = (QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH)
ALL_POLICIES = (*QUEUE_POLICIES, QoSPolicyKind.DURABILITY, QoSPolicyKind.RELIABILITY)


def missing_package(type_name: str) -> str:
    """The package of a message type, if it is not installed."""
    package = type_name.partition("/")[0]
    return "" if find_spec(package) else package


def message_class(name: str) -> Any:
    package, _, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


def transport_topic(node: Node, topic: str, transport: str) -> str:
    """The name to give rclpy for an image_transport topic, such as `topic`/compressed.

    It follows a remap of `topic`. rclpy remaps every name that it is given, so never give it a
    resolved one: two swapped topics would be swapped back.
    """
    resolved, own = node.resolve_topic_name(topic), f"{topic}/{transport}"
    if resolved.endswith(f"/{transport}"):
        return topic
    if node.resolve_topic_name(own) != node.resolve_topic_name(own, only_expand=True):
        return own
    return f"{resolved}/{transport}"


def result_qos(kind: type[Result]) -> QoSProfile:
    if kind is Passage:
        return QoSProfile(depth=PASSAGES_KEPT, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    return QoSProfile(depth=10)


def advertise(node: Node, type_name: str, topic: str, qos: QoSProfile | int) -> Any:
    prepare(type_name)
    overrides = QoSOverridingOptions(ALL_POLICIES)
    return node.create_publisher(
        message_class(type_name), topic, qos, qos_overriding_options=overrides
    )


def take_message(subscription: Any) -> Any:
    """The next waiting message and its metadata, or None. The executor is not involved."""
    with subscription.handle:
        return subscription.handle.take_message(subscription.msg_type, subscription.raw)


def follow_results(node: Node, kind: type[Result], take: Callable[[Result], None]) -> Any:
    return node.create_subscription(
        message_class(type_name(kind)),
        kind.topic,
        lambda data: take(read_result(kind, data)),
        result_qos(kind),
        raw=True,
    )
