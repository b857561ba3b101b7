"""The node that replays a recording onto the default input topics, with /clock."""

import time
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from road_context_ros.core.errors import InputError
from road_context_ros.core.stamps import SECOND, Stamp, nanoseconds, seconds
from road_context_ros.core.streams import COMPRESSED_IMAGE, POINT_CLOUD, SCANS, Stream
from road_context_ros.io.signal_logs import LogOptions
from road_context_ros.nodes.options import PlayerOptions
from road_context_ros.nodes.ros_parameters import declare, declare_part
from road_context_ros.nodes.topics import advertise
from road_context_ros.playlist import open_playlist

CLOCK_PERIOD = 0.02
SETTLE = 0.7
"""Seconds without a new listener after which all are taken to be there."""
PATIENCE = 15.0
"""Seconds to wait for the other topics' listeners, once one topic has some."""
LANE_TAIL = 2 * SECOND
"""How long the clock runs on after a lane's last sample, so that its last passage can end."""


class Player(Node):
    def __init__(self) -> None:
        super().__init__("player")
        self._options = PlayerOptions(**declare(self, PlayerOptions.declarations(), read_only=True))
        self._recording = open_playlist(self._options, declare_part(self, "passage", LogOptions))
        self._clock_output = self.create_publisher(Clock, "/clock", 1)
        self._outputs = {stream: self._advertise(stream) for stream in self._recording.streams}

    def run(self) -> None:
        next(iter(self._recording.records()), None)  # An unreadable input fails before the wait.
        self._wait_for_listeners()
        self.get_logger().info(f"playing {self._recording.name}")
        self._play()
        while self._options.loop:
            self._play()
        for output in self._outputs.values():
            output.wait_for_all_acked(Duration(seconds=5))

    def _advertise(self, stream: Stream) -> Any:
        jpeg = stream.is_camera and self._options.transport == "compressed"
        kind = self._recording.types.get(stream, COMPRESSED_IMAGE if jpeg else stream.types[0])
        kind = POINT_CLOUD if kind in SCANS else kind
        topic = self.resolve_topic_name(stream.topic)
        topic += "/compressed" if kind == COMPRESSED_IMAGE else ""
        if stream.lasting:
            kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            return advertise(self, kind, topic, kept)
        return advertise(self, kind, topic, 1000 if stream.lossless else 5)

    def _wait_for_listeners(self) -> None:
        driving = {s: output for s, output in self._outputs.items() if not s.optional}
        outputs = [out for s, out in driving.items() if not s.standby] or [*driving.values()]
        self.get_logger().info(f"waiting for nodes on {', '.join(o.topic_name for o in outputs)}")
        listeners, changed = [0] * len(outputs), time.monotonic()
        while not any(listeners) or time.monotonic() - changed < (
            SETTLE if all(listeners) else PATIENCE
        ):
            rclpy.spin_once(self, timeout_sec=0.05)
            if (now := [self._listeners(output) for output in outputs]) != listeners:
                listeners, changed = now, time.monotonic()

    def _listeners(self, output: Any) -> int:
        """The visualizer does not count: it may be up long before the models have loaded."""
        known = self.get_subscriptions_info_by_topic(output.topic_name)
        drawing = sum(subscription.node_name == "visualizer" for subscription in known)
        return max(int(output.get_subscription_count()) - drawing, 0)

    def _play(self) -> None:
        start, last = None, 0
        for record in self._recording.records():
            try:
                serialized = record.serialized(compressed=self._options.transport == "compressed")
            except InputError as error:
                self.get_logger().warning(f"skipped: {error}")
                continue
            start, last = start or (record.arrival, time.monotonic()), record.arrival
            self._run_clock(start, last)
            self._outputs[record.stream].publish(bytes(serialized.data))
        if start is None:
            raise InputError(f"{self._recording.name}: holds nothing that can be played")
        if any(stream.lossless for stream in self._outputs):
            self._run_clock(start, last + LANE_TAIL)

    def _run_clock(self, start: tuple[Stamp, float], until: Stamp) -> None:
        speed = self._options.speed
        while True:
            now = min(start[0] + nanoseconds(speed * (time.monotonic() - start[1])), until)
            self._clock_output.publish(Clock(clock=Time(nanoseconds=max(now, 1)).to_msg()))
            if now == until:
                return
            rclpy.spin_once(self, timeout_sec=min(seconds(until - now) / speed, CLOCK_PERIOD))
