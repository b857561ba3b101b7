"""The node that plays a recording or a live camera onto the default input topics, with /clock."""

import time
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from road_context_ros.core.addresses import is_live, without_password
from road_context_ros.core.errors import InputError
from road_context_ros.core.stamps import SECOND, Stamp, nanoseconds, seconds
from road_context_ros.core.streams import (
    COMPRESSED_IMAGE,
    POINT_CLOUD,
    SCANS,
    TF_STATIC,
    VIDEO_TYPES,
    Stream,
)
from road_context_ros.io.recording import Record
from road_context_ros.io.signal_logs import LogOptions
from road_context_ros.nodes.options import PlayerOptions
from road_context_ros.nodes.ros_parameters import declare, declare_part
from road_context_ros.nodes.topics import advertise, missing_package, transport_topic
from road_context_ros.playlist import Playlist, open_playlist

CLOCK_PERIOD = 0.02
SETTLE = 0.7
"""Seconds without a new listener after which all are taken to be there."""
PATIENCE = 15.0
"""Seconds to wait for the other topics' listeners, once one topic has some."""
LANE_TAIL = 2 * SECOND
"""How long the clock runs on after a lane's last sample, so that its last passage can end."""


class Player(Node):
    """Starts once its topics have listeners, so that no frame is played to nobody."""

    def __init__(self) -> None:
        super().__init__("player")
        addresses = self._hide_passwords()
        declared = declare(self, PlayerOptions.declarations(), read_only=True)
        self._options = PlayerOptions(**declared | addresses)
        self._recording = open_playlist(self._options, declare_part(self, "passage", LogOptions))
        self._clock_output = self.create_publisher(Clock, "/clock", 1)
        self._outputs: dict[Stream, Any] = {}
        self._topics: dict[Stream, str] = {}
        """Unresolved, as rclpy remaps every name that it is given."""
        for stream in self._recording.streams:
            self._advertise(stream)

    def run(self) -> None:
        if cameras := self._options.live_cameras():
            self._relay(cameras)
        next(iter(self._recording.records()), None)  # An unreadable input fails before the wait.
        self._wait_for_listeners()
        self.get_logger().info(f"playing {self._recording.name}")
        self._play()
        while self._options.loop:
            self._play()
        for output in self._outputs.values():
            output.wait_for_all_acked(Duration(seconds=5))

    def _hide_passwords(self) -> dict[str, Any]:
        """Give the addresses. A declared value goes out on /parameter_events, and so into bags."""
        given = self._parameter_overrides  # rclpy has no public way to see these undeclared.
        addresses = {name: p.value for name, p in given.items() if is_live(str(p.value))}
        for name, address in addresses.items():
            given[name] = Parameter(name, value=without_password(address))
        return {name: addresses[name] for name in addresses.keys() & Playlist.declarations().keys()}

    def _advertise(self, stream: Stream) -> None:
        jpeg = stream.is_camera and self._options.transport == "compressed"
        kind = self._recording.types.get(stream)
        if kind is None or kind in VIDEO_TYPES:
            kind = COMPRESSED_IMAGE if jpeg else stream.types[0]
        kind = POINT_CLOUD if kind in SCANS else kind
        if package := missing_package(kind):
            self.get_logger().warning(f"{stream.name} is left out: {package} is not installed")
            return
        topic = stream.topic
        if kind == COMPRESSED_IMAGE:
            topic = transport_topic(self, topic, "compressed")
        qos = QoSProfile(depth=1000 if stream.lossless else 100 if stream is TF_STATIC else 5)
        if stream.lasting:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self._topics[stream], self._outputs[stream] = topic, advertise(self, kind, topic, qos)

    def _wait_for_listeners(self) -> None:
        driving = [stream for stream in self._outputs if not stream.optional]
        streams = [stream for stream in driving if not stream.standby] or driving
        topics = ", ".join(self._outputs[stream].topic_name for stream in streams)
        self.get_logger().info(f"waiting for nodes on {topics}")
        listeners, changed = [0] * len(streams), time.monotonic()
        while not any(listeners) or time.monotonic() - changed < (
            SETTLE if all(listeners) else PATIENCE
        ):
            rclpy.spin_once(self, timeout_sec=0.05)
            if (now := [self._listeners(stream) for stream in streams]) != listeners:
                listeners, changed = now, time.monotonic()

    def _listeners(self, stream: Stream) -> int:
        """The visualizer does not count: it may be up long before the models have loaded."""
        known = self.get_subscriptions_info_by_topic(self._topics[stream])
        drawing = sum(subscription.node_name == "visualizer" for subscription in known)
        return max(int(self._outputs[stream].get_subscription_count()) - drawing, 0)

    def _relay(self, cameras: dict[Stream, str]) -> None:
        """/clock is this computer's, and runs on while a camera is away, so that it goes STALE."""
        from road_context_ros.io.live_cameras import live_frames  # FFmpeg is slow to load.

        for frame in live_frames(cameras, self.get_logger().warning, CLOCK_PERIOD):
            self._publish_clock(time.time_ns())
            if frame and (data := self._serialized(Record.of(frame))):
                self._outputs[frame.stream].publish(data)
            rclpy.spin_once(self, timeout_sec=0)

    def _play(self) -> None:
        start, last = None, 0
        for record in self._recording.records():
            if record.stream in self._outputs and (data := self._serialized(record)):
                start, last = start or (record.arrival, time.monotonic()), record.arrival
                self._run_clock(start, last)
                self._outputs[record.stream].publish(data)
        if start is None:
            raise InputError(f"{self._recording.name}: holds nothing that can be played")
        if any(stream.lossless for stream in self._outputs):
            self._run_clock(start, last + LANE_TAIL)

    def _serialized(self, record: Record) -> bytes:
        try:
            return bytes(record.serialized(compressed=self._options.transport == "compressed").data)
        except InputError as error:
            self.get_logger().warning(f"skipped: {error}", throttle_duration_sec=1)
            return b""

    def _publish_clock(self, now: Stamp) -> None:
        self._clock_output.publish(Clock(clock=Time(nanoseconds=max(now, 1)).to_msg()))

    def _run_clock(self, start: tuple[Stamp, float], until: Stamp) -> None:
        speed = self._options.speed
        while True:
            now = min(start[0] + nanoseconds(speed * (time.monotonic() - start[1])), until)
            self._publish_clock(now)
            if now == until:
                return
            rclpy.spin_once(self, timeout_sec=min(seconds(until - now) / speed, CLOCK_PERIOD))
