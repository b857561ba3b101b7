"""A subscription that follows its publishers, and keeps count of what arrives."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription

from road_context_ros.core.samples import Sample
from road_context_ros.core.streams import IMAGE, TF_STATIC, TRANSPORTS, Stream
from road_context_ros.io.messages.samples import SampleReader
from road_context_ros.io.messages.serialization import SerializedMessage, prepare
from road_context_ros.nodes.faults import describe
from road_context_ros.nodes.topics import (
    QUEUE_POLICIES,
    message_class,
    missing_package,
    take_message,
    transport_topic,
)

MATCH_PUBLISHERS = "system_default"
TF_DEPTH = 100
"""As in tf2: each publisher's message adds to the others'."""
VIDEO_DEPTH = 64
"""Video needs every packet, and a CompressedImage does not say that it is video until read."""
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
        self.link, self._sequence, self._reader = link, None, SampleReader(self.stream)
        self.topic = self.node.resolve_topic_name(link.name)
        fixed = filter(self._is_overridden, (QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY))
        self._subscription = self.node.create_subscription(
            message_class(link.type),
            link.name,
            self._receive if HAS_MESSAGE_INFO else lambda data: self._receive(data, {}),
            self._qos(),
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
    def missing_packages(self) -> set[str]:
        """Those that would let us read one of the publishers."""
        kinds = {p.topic_type for p in self.publishers}.intersection(self.stream.types)
        return set(filter(None, map(missing_package, kinds)))

    @property
    def counts_losses(self) -> bool:
        """Losses show in sequence numbers: one publisher's, and not on Humble or Cyclone DDS."""
        return bool(self._sequence)

    @property
    def best_effort_images(self) -> bool:
        reliability = self._subscription.qos_profile.reliability
        return self.link.type == IMAGE and reliability == ReliabilityPolicy.BEST_EFFORT

    def _qos(self) -> QoSProfile:
        depth = TF_DEPTH if self.stream is TF_STATIC else 1
        if self.stream.is_camera and self.link.type != IMAGE:
            depth = VIDEO_DEPTH
        qos = (
            QoSProfile(history=HistoryPolicy.KEEP_ALL)
            if self.stream.lossless
            else QoSProfile(depth=depth)
        )
        if not self.link.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self.link.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos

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
            packed = [
                (transport_topic(self.node, topic, n), kind) for n, kind in TRANSPORTS.items()
            ]
            choices = [*choices, *packed] if self.transport == "auto" else packed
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
        self.publishers = next(filter(None, found), [])
        if self.is_open and not self.publishers:
            return self.link  # Its queue may still hold what a publisher sent before it left.
        return Link(*choices[0], reliable=True, latched=self.stream is TF_STATIC)

    def _accepts(self, type_name: str) -> bool:
        return type_name in self.stream.types and not missing_package(type_name)

    def _receive(self, data: bytes, info: Mapping[str, Any]) -> None:
        """Read every message that waits, as video needs, and pass on only the newest."""
        self.last_heard = time.monotonic()
        samples = []
        for message, about in [(data, info), *self._waiting()]:
            self._count(about)
            with self._skipping_faults():
                samples.append(self._reader.read(SerializedMessage(self.link.type, message)))
        if samples:
            self.counts.dropped += len(samples) - 1
            self.counts.received -= len(samples) - 1
            with self._skipping_faults():
                self.take(samples[-1])
        self.counts.busy += time.monotonic() - self.last_heard

    def _waiting(self) -> list[tuple[bytes, Mapping[str, Any]]]:
        """The rest of a compressed camera's queue. A user who sets its depth wants every frame."""
        source = self._subscription
        if not self.stream.is_camera or source.qos_profile.depth != VIDEO_DEPTH:
            return []
        return list(islice(iter(partial(take_message, source), None), VIDEO_DEPTH))

    def _count(self, info: Mapping[str, Any]) -> None:
        self.counts.received += 1
        sequence = info.get("publication_sequence_number") if len(self.publishers) == 1 else None
        if sequence and self._sequence:
            self.counts.dropped += max(sequence - self._sequence - 1, 0)
        self._sequence = sequence

    @contextmanager
    def _skipping_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # No message may stop the node.
            self.counts.malformed += 1
            self.last_fault = describe(error)
