"""A subscription that follows its publishers, and keeps count of what arrives."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription

from road_context_ros.core.samples import Sample
from road_context_ros.core.streams import COMPRESSED_IMAGE, IMAGE, TF_STATIC, Stream
from road_context_ros.io.messages.samples import read_sample
from road_context_ros.io.messages.serialization import SerializedMessage, prepare
from road_context_ros.nodes.faults import describe
from road_context_ros.nodes.topics import (
    QUEUE_POLICIES,
    message_class,
    missing_package,
    transport_topic,
)

MATCH_PUBLISHERS = "system_default"
TF_DEPTH = 100
"""As in tf2: each publisher's message adds to the others'."""
# Humble does not hand a callback the message's sequence number.
HAS_MESSAGE_INFO = hasattr(Subscription, "CallbackType")


class Link(NamedTuple):
    """How a stream is subscribed to."""

    name: str
    """The topic before remapping."""
    type: str
    reliable: bool
    latched: bool = False


@dataclass
class Counts:
    """Totals since the input was opened."""

    received: int = 0
    dropped: int = 0
    malformed: int = 0
    busy: float = 0.0
    """Seconds spent on the messages."""


@dataclass
class Input:
    """One stream's subscription. Each message goes to `take` as a sample."""

    node: Node
    stream: Stream
    transport: str
    take: Callable[[Sample], None]
    counts: Counts = field(default_factory=Counts)
    last_fault: str = ""
    last_heard: float | None = None

    def __post_init__(self) -> None:
        self._subscription: Any = None
        self._sequence: int | None = None
        self.link, self.topic = Link("", "", True), ""
        self.publishers: list[Any] = []
        self.refresh()

    def refresh(self) -> None:
        """Subscribe again if the publishers now need another topic, type or QoS."""
        link = self._best_link()
        if link == self.link or missing_package(link.type):
            return
        self.close()
        prepare(link.type)
        self.link, self._sequence = link, None
        self.topic = self.node.resolve_topic_name(link.name)
        qos = (
            QoSProfile(history=HistoryPolicy.KEEP_ALL)
            if self.stream.lossless
            else QoSProfile(depth=TF_DEPTH if self.stream is TF_STATIC else 1)
        )
        qos.reliability = (
            ReliabilityPolicy.RELIABLE if link.reliable else ReliabilityPolicy.BEST_EFFORT
        )
        if link.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        fixed = filter(self._is_overridden, (QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY))
        self._subscription = self.node.create_subscription(
            message_class(link.type),
            link.name,
            self._receive if HAS_MESSAGE_INFO else lambda data: self._receive(data, {}),
            qos,
            qos_overriding_options=QoSOverridingOptions((*QUEUE_POLICIES, *fixed)),
            raw=True,
        )

    def close(self) -> None:
        if self._subscription:
            self.node.destroy_subscription(self._subscription)
            self._subscription = None

    @property
    def is_open(self) -> bool:
        return self._subscription is not None

    @property
    def counts_losses(self) -> bool:
        """Losses show in sequence numbers: one publisher's, and not on Humble or Cyclone DDS."""
        return bool(self._sequence)

    @property
    def best_effort_images(self) -> bool:
        reliability = self._subscription.qos_profile.reliability
        return self.link.type == IMAGE and reliability == ReliabilityPolicy.BEST_EFFORT

    def _is_overridden(self, policy: Any) -> bool:
        # rclpy keeps an override's first value for good, which would stop us from matching later.
        name = f"qos_overrides.{self.topic}.subscription.{policy.name.lower()}"
        if not self.node.has_parameter(name):
            self.node.declare_parameter(name, MATCH_PUBLISHERS)
        return bool(self.node.get_parameter(name).value != MATCH_PUBLISHERS)

    def _best_link(self) -> Link:
        topic = self.stream.topic
        choices = [(topic, self.stream.types[0])]
        if self.stream.is_camera and self.transport != "raw":
            compressed = (transport_topic(self.node, topic, "compressed"), COMPRESSED_IMAGE)
            choices = [*choices, compressed] if self.transport == "auto" else [compressed]
        found = [self.node.get_publishers_info_by_topic(name) for name, _ in choices]
        for (name, _), publishers in zip(choices, found, strict=True):
            if usable := [p for p in publishers if self._accepts(p.topic_type)]:
                self.publishers = publishers
                lossy = any(
                    p.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for p in usable
                )
                kept = [
                    p.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in usable
                ]
                latched = (
                    any(kept) if self.stream is TF_STATIC else self.stream.lasting and all(kept)
                )
                return Link(name, usable[0].topic_type, not lossy, latched)
        self.publishers = found[0]
        return Link(*choices[0], reliable=True, latched=self.stream is TF_STATIC)

    def _accepts(self, type_name: str) -> bool:
        return type_name in self.stream.types and not missing_package(type_name)

    def _receive(self, data: bytes, info: Mapping[str, Any]) -> None:
        self.last_heard = time.monotonic()
        self.counts.received += 1
        sequence = info.get("publication_sequence_number") if len(self.publishers) == 1 else None
        if sequence and self._sequence:
            self.counts.dropped += max(sequence - self._sequence - 1, 0)
        self._sequence = sequence
        try:
            self.take(read_sample(self.stream, SerializedMessage(self.link.type, data)))
        except Exception as error:  # No message may stop the node.
            self.counts.malformed += 1
            self.last_fault = describe(error)
        self.counts.busy += time.monotonic() - self.last_heard
