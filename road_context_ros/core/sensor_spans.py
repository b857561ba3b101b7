"""Which of a lane's sensors were in use, and when."""

from typing import NamedTuple, TypeAlias

from road_context_ros.core.results import SensorStatus
from road_context_ros.core.signal_frames import COUPLER

Statuses: TypeAlias = tuple[int, ...]
"""A SensorStatus for each of GATE_SENSORS."""
NO_SENSORS: Statuses = (SensorStatus.NONE,) * 4


class SensorSpan(NamedTuple):
    """From `start` until before `end`, which are stamps or frames."""

    start: int
    end: int
    statuses: Statuses


def can_count(statuses: Statuses) -> bool:
    """A coupler alone sees no vehicle."""
    return SensorStatus.OK in statuses[:COUPLER] or SensorStatus.QUIET in statuses[:COUPLER]


def all_as(status: SensorStatus, statuses: Statuses) -> Statuses:
    """`status` for each sensor that the lane has."""
    return tuple(status if known else SensorStatus.NONE for known in statuses)


def append_span(spans: list[SensorSpan], span: SensorSpan) -> None:
    """Append it, or lengthen the last span if this only continues it."""
    if spans and spans[-1].end == span.start and spans[-1].statuses == span.statuses:
        spans[-1] = SensorSpan(spans[-1].start, span.end, span.statuses)
    else:
        spans.append(span)
