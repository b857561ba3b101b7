"""What a node says about itself on /diagnostics."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.utilities import get_rmw_implementation_identifier

from road_context_ros.nodes.dds import large_image_advice
from road_context_ros.nodes.inputs import Counts, Input

SILENT_AFTER = 2.0
MAX_DROPPED = 0.2
OVERLOADED = 0.6
"""Above this fraction of time spent working, dropped frames are the node's own doing."""
SATURATED = 0.9
"""Above this one, it must be dropping frames, even where they cannot be counted."""


@dataclass(frozen=True)
class Health:
    """One status on /diagnostics."""

    name: str
    problems: Sequence[str] = ()
    values: Mapping[str, object] = field(default_factory=dict)
    failed: bool = False
    """The problems stop the node from working at all."""
    waiting: bool = False
    """Nothing is wrong so far, but there has been no input to call it OK by."""
    notes: Sequence[str] = ()
    """Worth knowing, and no warning."""

    def message(self, node_name: str) -> DiagnosticStatus:
        trouble = DiagnosticStatus.ERROR if self.failed else DiagnosticStatus.WARN
        return DiagnosticStatus(
            level=trouble if self.problems or self.waiting else DiagnosticStatus.OK,
            name=f"{node_name}: {self.name}",
            message="; ".join([*self.problems, *self.notes])
            or ("waiting for input" if self.waiting else "OK"),
            hardware_id=node_name,
            values=[KeyValue(key=key, value=str(value)) for key, value in self.values.items()],
        )


class InputMonitor:
    """Turns what an input has counted since the last report into a status."""

    def __init__(self, source: Input) -> None:
        self.input = source
        self._before, self._reported = Counts(), time.monotonic()
        self._started = self._reported

    @property
    def in_use(self) -> bool:
        return self.input.is_open and bool(self.input.publishers or self.input.counts.received)

    def report(self) -> Health:
        source, now = self.input, time.monotonic()
        total, before, span = source.counts, self._before, now - self._reported
        self._before, self._reported = replace(total), now
        received, dropped = total.received - before.received, total.dropped - before.dropped
        busy = total.busy - before.busy
        losing = dropped > MAX_DROPPED * (received + dropped)
        if not source.counts_losses:
            losing |= source.stream.is_camera and busy / span > SATURATED
        problems = []
        silent = self._is_silent(now)
        if silent:
            problems.append(self._silence())
        elif source.stream.lossless and dropped:
            problems.append(f"losing samples on {source.topic}: publish reliably, and deeper")
        elif losing and not source.stream.optional:
            problems.append(self._loss(busy / span))
        if total.malformed > before.malformed:
            problems.append(f"skipping malformed messages on {source.topic}: {source.last_fault}")
        values = {
            "topic": source.topic,
            "rate (Hz)": f"{received / span:.1f}",
            "processing time (ms)": f"{1000 * busy / max(received, 1):.2f}",
            "received": total.received,
            "dropped": total.dropped if source.counts_losses else "unknown",
            "malformed": total.malformed,
        }
        waiting = source.last_heard is None
        return Health(f"{source.stream.name} input", problems, values, silent, waiting)

    def _is_silent(self, now: float) -> bool:
        source = self.input
        if source.stream.lasting and source.last_heard is not None:
            return False
        if source.stream.lossless and source.last_heard is not None:
            return not source.publishers  # A sensor that sends on change is rightly quiet.
        return now - (source.last_heard or self._started) > SILENT_AFTER

    def _silence(self) -> str:
        source = self.input
        publishers = ", ".join(
            f"{p.node_namespace.rstrip('/')}/{p.node_name} ({p.topic_type}, "
            f"{p.qos_profile.reliability.name.lower()}, {p.qos_profile.durability.name.lower()})"
            for p in source.publishers
        )
        text = f"no input on {source.topic} ({source.link.type}); publishers: "
        advice = f"; {_transport_advice()}" if source.best_effort_images else ""
        advice += "".join(f"; install {package}" for package in sorted(source.missing_packages))
        return text + (publishers or "none") + advice

    def _loss(self, load: float) -> str:
        if load > OVERLOADED:
            advice = "this node cannot keep up; lower the camera's rate or the tasks' `rate`"
        elif self.input.best_effort_images:
            advice = _transport_advice()
        else:
            advice = "the computer or the link is overloaded; try `transport:=compressed`"
        return f"losing frames on {self.input.topic}: {advice}"


def _transport_advice() -> str:
    return large_image_advice(get_rmw_implementation_identifier())
