"""The lifecycle and diagnostics that every node shares."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from road_context_ros.core.errors import InputError
from road_context_ros.core.runner import TICK
from road_context_ros.core.stamps import seconds
from road_context_ros.nodes.diagnostics import Health
from road_context_ros.nodes.faults import describe
from road_context_ros.nodes.options import NodeOptions
from road_context_ros.nodes.ros_parameters import declare, misspelt_parameters
from road_context_ros.nodes.sim_time import PolledClock

O = TypeVar("O", bound=NodeOptions)  # noqa: E741
REPORT_PERIOD = 1.0


class ManagedNode(PolledClock, LifecycleNode, Generic[O]):
    """A lifecycle node that reports on /diagnostics, and outlives any failing callback."""

    tasks: Sequence[str] = ()

    def __init__(self, name: str, options: type[O]) -> None:
        super().__init__(name)
        self.options = options(**declare(self, options.declarations(), read_only=True))
        self.active = False
        self._failure = ""
        self._misspelt: list[str] = []
        self._errors: set[str] = set()
        self._told: dict[str, Sequence[str]] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        # On steady time, so that a node still speaks when /clock has stopped or never began.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(REPORT_PERIOD, self._report, clock=steady)
        self.create_timer(seconds(TICK), lambda: self.tick() if self.active else None, clock=steady)

    def load(self) -> None:
        """Configure: load models and advertise."""

    def unload(self) -> None:
        """Undo `load`."""

    def connect(self) -> None:
        """Activate: subscribe."""

    def disconnect(self) -> None:
        """Undo `connect`."""

    def tick(self) -> None:
        """Called ten times a second while active."""

    def health(self) -> Sequence[Health]:
        return [Health("state")]

    def run(self) -> None:
        self._misspelt = misspelt_parameters(self, self.tasks)
        if self.options.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                if transition() != TransitionCallbackReturn.SUCCESS:
                    raise InputError(self._failure)
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        while self.context.ok():
            try:
                executor.spin_once()
            except Exception as error:
                self._errors.add(describe(error))

    def on_configure(self, state: Any) -> Any:
        return self._attempt(self.load, active=False)

    def on_activate(self, state: Any) -> Any:
        return self._attempt(self.connect, active=True)

    def on_deactivate(self, state: Any) -> Any:
        return self._attempt(self.disconnect, active=False)

    def on_cleanup(self, state: Any) -> Any:
        return self._attempt(self.unload, active=False)

    def on_shutdown(self, state: Any) -> Any:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _attempt(self, step: Callable[[], None], *, active: bool) -> Any:
        try:
            step()
        except Exception as error:  # rclpy would swallow it without a word.
            self._failure = describe(error)
            if not self.options.autostart:
                self.get_logger().error(self._failure)
            return TransitionCallbackReturn.FAILURE
        self.active, self._failure = active, ""
        return TransitionCallbackReturn.SUCCESS

    def _statuses(self) -> list[Health]:
        reports = [Health("state", [self._failure or "not active"], failed=bool(self._failure))]
        if self.active:
            try:
                reports = [*self.health()]
            except Exception as error:
                reports = []
                self._errors.add(describe(error))
        if self._misspelt:
            reports.append(Health("parameters", self._misspelt))
        if self._errors:
            reports.append(Health("errors", sorted(self._errors), failed=True))
            self._errors.clear()
        return reports

    def _report(self) -> None:
        reports = self._statuses()
        array = DiagnosticArray(
            status=[r.message(self.get_fully_qualified_name()) for r in reports]
        )
        array.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(array)
        for report in reports:
            for problem in set(report.problems).difference(self._told.get(report.name, ())):
                self.get_logger().warning(f"{report.name}: {problem}")
        self._told = {report.name: report.problems for report in reports}
