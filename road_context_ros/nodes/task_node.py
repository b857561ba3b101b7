"""The node that runs one task, or several on one camera."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from rcl_interfaces.msg import SetParametersResult

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Result
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.streams import RADAR
from road_context_ros.nodes.diagnostics import Health, InputMonitor
from road_context_ros.nodes.faults import describe
from road_context_ros.nodes.inputs import Input
from road_context_ros.nodes.managed_node import ManagedNode
from road_context_ros.nodes.options import FrontCameraOptions, NodeOptions
from road_context_ros.nodes.outputs import Outputs
from road_context_ros.nodes.ros_parameters import declare_given
from road_context_ros.nodes.topics import missing_package
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import (
    FRONT_TASKS,
    SYNONYMS,
    Configuration,
    declarations,
    fed_by,
    find_task,
    streams_of,
    with_needs,
)

# An input that is flowing needs its publishers looked up only as often as it is reported on.
QUIET_AFTER = 0.2


class TaskNode(ManagedNode[NodeOptions]):
    """Feeds a Pipeline from its tasks' input topics, and publishes its results."""

    def __init__(self, executable: str) -> None:
        super().__init__(
            executable, FrontCameraOptions if executable == "front_camera" else NodeOptions
        )
        # The cabin's node has found the face in any case, so it publishes `attention` too.
        self.tasks = with_needs([executable]) if executable == "driver" else [executable]
        if isinstance(self.options, FrontCameraOptions):
            self.tasks = list(dict.fromkeys(self.options.tasks.replace(" ", "").split(",")))
            if not set(self.tasks) <= set(FRONT_TASKS):
                known = ", ".join(FRONT_TASKS)
                raise InputError(f"tasks must be among {known}, not {self.options.tasks!r}")
        self._declared = declarations(self.tasks)
        self._values = declare_given(self, self._declared)
        self._pipeline = Pipeline((), Configuration())
        self._outputs = Outputs(self, ())
        self._monitors: list[InputMonitor] = []
        self._latency: dict[str, float] = {}
        self.add_on_set_parameters_callback(self._change_parameters)

    def load(self) -> None:
        self._pipeline = Pipeline(self.tasks, self._configuration(self._values))
        self._outputs = Outputs(self, [k for name in self.tasks for k in find_task(name).results])

    def unload(self) -> None:
        self._pipeline = Pipeline((), Configuration())
        self._outputs.close()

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
        # A radar does not make up for it.
        used = [monitor for monitor in self._monitors if monitor.in_use]
        if fed_by({m.input.stream for m in used} - {RADAR}, self.tasks) != self.tasks:
            used.insert(0, self._monitors[0])
        return [
            *(monitor.report() for monitor in used),
            *map(self._task_health, self._pipeline.runners),
            *self._package_health(),
        ]

    def _task_health(self, name: str) -> Health:
        runner = self._pipeline.runners[name]
        values = {
            "latency (ms)": f"{1000 * self._latency.get(name, float('nan')):.1f}",
            "late samples": runner.late,
            "resets": runner.resets,
        }
        return Health(name, self._pipeline.notices(name), values, waiting=not runner.fed)

    def _package_health(self) -> list[Health]:
        """Names the topics whose messages are not installed, and warns if another node uses one."""
        inputs = {m.input.stream.topic: m.input.stream.types[0] for m in self._monitors}
        used: list[str] = []
        unused: list[str] = []
        for topic, kind in (inputs | self._outputs.left_out).items():
            if package := missing_package(kind):
                name = self.resolve_topic_name(topic)
                wanted = self.count_publishers(name) or self.count_subscribers(name)
                (used if wanted else unused).append(
                    f"{name} is left out: {package} is not installed"
                )
        return [Health("packages", used, notes=unused)] if used or unused else []

    def _now(self) -> Stamp:
        return int(self.get_clock().now().nanoseconds)

    def _take(self, sample: Sample) -> None:
        self._publish(self._pipeline.feed(sample, self._now()))

    def _publish(self, results: Iterable[Result]) -> None:
        for result in results:
            self._outputs.publish(result)
            if not result.secondary:
                self._latency[result.task] = seconds(self._now() - result.stamp)

    def _configuration(self, values: dict[str, Any]) -> Configuration:
        if "passage.lane_id" in self._declared and not values.get("passage.lane_id"):
            values = values | {"passage.lane_id": self.get_namespace().strip("/")}
        return Configuration(values)

    def _change_parameters(self, parameters: Sequence[Any]) -> SetParametersResult:
        """Start the tasks concerned afresh. If one cannot start, the old ones run on."""
        named = {SYNONYMS.get(p.name, p.name): p.value for p in parameters}
        changes = {name: value for name, value in named.items() if name in self._declared}
        try:
            configuration = self._configuration(self._values | changes)
            self._publish(self._pipeline.reconfigure(configuration, self._now()))
        except Exception as error:
            return SetParametersResult(successful=False, reason=describe(error))
        self._values |= changes
        return SetParametersResult(successful=True)
