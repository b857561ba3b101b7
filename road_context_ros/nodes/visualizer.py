"""The node that draws markers and overlays, and only for those who look."""

import time
from dataclasses import replace
from typing import Any

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.mountings import Mountings
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import LaneCounts, Result
from road_context_ros.core.samples import Frame, Sample, Scan
from road_context_ros.core.streams import (
    CABIN,
    FRONT,
    GATE,
    GATE_CAMERA,
    IMAGE,
    IMAGE_TYPES,
    RADAR,
    TF_STATIC,
    Stream,
)
from road_context_ros.io.messages.images import image_message
from road_context_ros.io.messages.serialization import SerializedMessage, header_message
from road_context_ros.io.radar_targets import RadarOptions, RadarTargets, read_targets
from road_context_ros.nodes.diagnostics import Health, InputMonitor
from road_context_ros.nodes.inputs import Input
from road_context_ros.nodes.managed_node import ManagedNode
from road_context_ros.nodes.markers import scene
from road_context_ros.nodes.options import VisualizerOptions
from road_context_ros.nodes.ros_parameters import declare_given
from road_context_ros.nodes.topics import ACTIVATION_TOPIC, advertise, follow_results
from road_context_ros.registry import TASKS, find_task
from road_context_ros.viz.captions import Measured
from road_context_ros.viz.dashboard import Dashboard, fitted
from road_context_ros.viz.synchronizer import Synchronizer

ACTIVATION = Stream("activation", ACTIVATION_TOPIC, IMAGE_TYPES)
TARGETS_LAST = 1.0


class Visualizer(ManagedNode[VisualizerOptions]):
    """Follows every task's results, and subscribes to a sensor only while it is drawn."""

    def __init__(self) -> None:
        super().__init__("visualizer", VisualizerOptions)
        sensors = CameraParameters.declarations() | RadarOptions.declarations()
        given = declare_given(self, sensors, read_only=True)
        radar = given.keys() & RadarOptions.declarations().keys()
        self._radar_options = RadarOptions(**{name: given[name] for name in radar})
        self._base_frame = given.get("base_frame", CameraParameters.base_frame)
        self._mountings = Mountings(given)
        self._dashboard = Dashboard()
        self._pairing = Synchronizer()
        self._targets: RadarTargets | None = None
        self._outputs: dict[Stream, Any] = {}
        """Each publisher, by the input that it needs."""
        self._results: list[Any] = []
        self._monitors: dict[Stream, InputMonitor] = {}

    def load(self) -> None:
        self._outputs = {
            GATE: advertise(self, "visualization_msgs/msg/MarkerArray", "road_context/markers", 1),
            FRONT: advertise(self, IMAGE, "road_context/front/overlay", 1),
            CABIN: advertise(self, IMAGE, "road_context/cabin/overlay", 1),
            GATE_CAMERA: advertise(self, IMAGE, "road_context/gate/overlay", 1),
        }

    def unload(self) -> None:
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])

    def connect(self) -> None:
        self._results = [follow_results(self, find_task(t).result, self._hear) for t in TASKS]
        self._results.append(follow_results(self, LaneCounts, self._hear))

    def disconnect(self) -> None:
        self._listen_to(set())
        while self._results:
            self.destroy_subscription(self._results.pop())

    def tick(self) -> None:
        needed = {stream for stream, out in self._outputs.items() if out.get_subscription_count()}
        if GATE in needed:
            needed |= {RADAR, TF_STATIC}
        if CABIN in needed and self.options.activation:
            needed.add(ACTIVATION)
        self._listen_to(needed)
        self._draw_front()
        if GATE in needed:
            if time.monotonic() - (self._monitors[RADAR].input.last_heard or 0) > TARGETS_LAST:
                self._targets = None
            self._dashboard.replace_measured(self._pairing.newest(self._now()).values())
            markers = scene(self._dashboard, self._targets, self._base_frame)
            self._outputs[GATE].publish(markers)

    def health(self) -> list[Health]:
        for monitor in self._monitors.values():
            monitor.input.refresh()
        cameras = [
            self._monitors[stream]
            for stream in (FRONT, CABIN, GATE_CAMERA)
            if stream in self._monitors
        ]
        return [Health("state"), *(monitor.report() for monitor in cameras if monitor.in_use)]

    def _listen_to(self, streams: set[Stream]) -> None:
        for stream in self._monitors.keys() - streams:
            self._monitors.pop(stream).input.close()
        for stream in streams - self._monitors.keys():
            transport = "raw" if stream is ACTIVATION else self.options.transport
            self._monitors[stream] = InputMonitor(Input(self, stream, transport, self._take))

    def _now(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def _hear(self, result: Result) -> None:
        if isinstance(result, Measured):
            self._pairing.add_result(result, self._now())
            self._draw_front()
        else:
            self._dashboard.take(None, [result])

    def _take(self, sample: Sample) -> None:
        if isinstance(sample, Frame) and sample.stream is FRONT:
            small = CameraImage.of(fitted(sample.image))  # A second of 4K frames is a gigabyte.
            self._pairing.add_frame(replace(sample, image=small), self._now())
            self._draw_front()
            return
        sample = self._mountings.locate(sample)
        self._dashboard.take(sample)
        if isinstance(sample, Scan) and (radar := sample.mounting):
            targets = read_targets(sample.columns, self._radar_options, radar)
            self._targets = targets._replace(x=targets.x + radar.x, y=targets.y + radar.y)
        elif isinstance(sample, Frame) and sample.stream is ACTIVATION:
            self._dashboard.activation = sample.image.bgr[..., 0].copy()
        elif isinstance(sample, Frame):
            self._publish_overlay(sample)

    def _draw_front(self) -> None:
        if released := self._pairing.release(self._now()):
            frame, results = released
            self._dashboard.take(frame)
            self._dashboard.replace_measured(results)
            self._publish_overlay(frame)

    def _publish_overlay(self, frame: Frame) -> None:
        header = header_message(frame.time, frame.frame_id)
        overlay = image_message(header, self._dashboard.overlay(frame.stream))
        self._outputs[frame.stream].publish(bytes(SerializedMessage.of(overlay).data))
