"""The node that runs one task, or several on one camera."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from rcl_interfaces.msg import SetParametersResult

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import DriverState, Result
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.streams import IMAGE
from road_context_ros.io.messages.images import image_message
from road_context_ros.io.messages.results import type_name, write_result
from road_context_ros.io.messages.serialization import SerializedMessage, header_message
from road_context_ros.nodes.diagnostics import Health, InputMonitor
from road_context_ros.nodes.faults import describe
from road_context_ros.nodes.inputs import Input
from road_context_ros.nodes.managed_node import ManagedNode
from road_context_ros.nodes.options import FrontCameraOptions, NodeOptions
from road_context_ros.nodes.ros_parameters import declare
from road_context_ros.nodes.topics import ACTIVATION_TOPIC, advertise, result_qos
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import (
    FRONT_TASKS,
    Configuration,
    declarations,
    find_task,
    streams_of,
)

# An input that is flowing needs its publishers looked up only as often as it is reported on.
QUIET_AFTER = 0.2


class TaskNode(ManagedNode[NodeOptions]):
    def __init__(self, executable: str) -> None:
        super().__init__(
            executable, FrontCameraOptions if executable == "front_camera" else NodeOptions
        )
        self.tasks = [executable]
        if isinstance(self.options, FrontCameraOptions):
            self.tasks = list(dict.fromkeys(self.options.tasks.replace(" ", "").split(",")))
            if not set(self.tasks) <= set(FRONT_TASKS):
                known = ", ".join(FRONT_TASKS)
                raise InputError(f"tasks must be among {known}, not {self.options.tasks!r}")
        self._values = declare(self, declarations(self.tasks))
        self._pipeline = Pipeline((), Configuration())
        self._outputs: dict[str, Any] = {}
        self._monitors: list[InputMonitor] = []
        self._latency: dict[str, float] = {}
        self.add_on_set_parameters_callback(self._change_parameters)

    def load(self) -> None:
        self._pipeline = Pipeline(self.tasks, self._configuration(self._values))
        for kind in (kind for name in self.tasks for kind in find_task(name).results):
            self._outputs[kind.topic] = advertise(
                self, type_name(kind), kind.topic, result_qos(kind)
            )
            if kind is DriverState:
                self._outputs[ACTIVATION_TOPIC] = advertise(self, IMAGE, ACTIVATION_TOPIC, 1)

    def unload(self) -> None:
        self._pipeline = Pipeline((), Configuration())
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])

    def connect(self) -> None:
        for stream in streams_of(self.tasks):
            self._monitors.append(
                InputMonitor(Input(self, stream, self.options.transport, self._take))
            )

    def disconnect(self) -> None:
        while self._monitors:
            self._monitors.pop().input.close()
        self._publish(self._pipeline.restart())

    def tick(self) -> None:
        for source in (monitor.input for monitor in self._monitors):
            if (
                not source.stream.optional
                and time.monotonic() - (source.last_heard or 0) > QUIET_AFTER
            ):
                source.refresh()
        self._publish(self._pipeline.tick(self._now()))

    def health(self) -> list[Health]:
        for monitor in self._monitors:
            monitor.input.refresh()
        # A task's inputs are alternatives. With none in use, the usual one is what is missing.
        used = [monitor for monitor in self._monitors if monitor.in_use]
        if all(monitor.input.stream.optional or monitor.input.stream.standby for monitor in used):
            used.insert(0, self._monitors[0])
        return [monitor.report() for monitor in used] + [
            Health(
                name,
                self._pipeline.notices(name),
                {
                    "latency (ms)": f"{1000 * self._latency.get(name, float('nan')):.1f}",
                    "late samples": runner.late,
                    "resets": runner.resets,
                },
                waiting=not runner.fed,
            )
            for name, runner in self._pipeline.runners.items()
        ]

    def _now(self) -> Stamp:
        return int(self.get_clock().now().nanoseconds)

    def _take(self, sample: Sample) -> None:
        self._publish(self._pipeline.feed(sample, self._now()))

    def _publish(self, results: Iterable[Result]) -> None:
        for result in results:
            self._outputs[result.topic].publish(bytes(write_result(result).data))
            self._latency[result.task] = seconds(self._now() - result.stamp)
            if isinstance(result, DriverState):
                self._publish_activation(result)

    def _publish_activation(self, state: DriverState) -> None:
        output = self._outputs[ACTIVATION_TOPIC]
        if state.activation is not None and output.get_subscription_count():
            header = header_message(state.stamp, state.frame_id)
            output.publish(
                bytes(SerializedMessage.of(image_message(header, state.activation)).data)
            )

    def _configuration(self, values: dict[str, Any]) -> Configuration:
        if values.get("passage.lane_id") == "":
            values = values | {"passage.lane_id": self.get_namespace().strip("/")}
        return Configuration(values)

    def _change_parameters(self, parameters: Sequence[Any]) -> SetParametersResult:
        """Start the tasks concerned afresh. If one cannot start, the old ones run on."""
        changes = {p.name: p.value for p in parameters if p.name in self._values}
        try:
            configuration = self._configuration(self._values | changes)
            self._publish(self._pipeline.reconfigure(configuration, self._now()))
        except Exception as error:
            return SetParametersResult(successful=False, reason=describe(error))
        self._values |= changes
        return SetParametersResult(successful=True)
