"""Puts a log's rows in order of time: over midnight, the end of summer time, and blocks of rows.

Rows are only ever sorted between series, such as lanes. Within one, stretches that cover the same
time are two lanes or two recordings under one name, and sorting would merge their vehicles.
"""

from array import array
from datetime import datetime, timezone
from itertools import pairwise

import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.stamps import EARLIEST_DATE, SECOND
from road_context_ros.core.types import Array
from road_context_ros.io.signal_times import DAY, Moment, TimeColumn

HOUR = 3600 * SECOND
JITTER = SECOND
"""A logger with several threads may write rows this far out of order."""
SHUFFLED = 0.25
"""Rows are in no order, as a database may give them, when this share of them go back."""


class LogRows:
    """A log's rows as columns, at 24 bytes each. `value` packs what a row says."""

    def __init__(self) -> None:
        self._stamps, self._lines = array("q"), array("I")
        self._series, self._values, self._repeats = array("I"), array("I"), array("I")

    def __len__(self) -> int:
        return len(self._stamps)

    def add(self, line: int, moment: Moment, series: int, value: int) -> None:
        self._lines.append(line)
        self._stamps.append(moment.stamp)
        self._repeats.append(moment.repeat // SECOND)
        self._series.append(series)
        self._values.append(value)

    def in_order(self, times: TimeColumn) -> tuple[Array, Array, Array]:
        """The stamps, series and values, oldest first."""
        stamps, lines, series, values, repeats = map(
            np.asarray, (self._stamps, self._lines, self._series, self._values, self._repeats)
        )
        steps = np.diff(stamps[np.argsort(series, kind="stable")])
        steps = steps[np.diff(np.sort(series)) == 0]
        back, forward = np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)
        if back > 1 and forward < SHUFFLED * (back + forward):  # The newest row is first.
            stamps, lines, series, values, repeats = (
                column[::-1] for column in (stamps, lines, series, values, repeats)
            )
        by_series = np.argsort(series, kind="stable")
        groups = np.split(by_series, np.flatnonzero(np.diff(series[by_series])) + 1)
        shuffled = bool(min(back, forward) > max(SHUFFLED * (back + forward), 3))
        if times.undated and not shuffled:
            in_blocks = np.count_nonzero(np.diff(series)) < len(groups)
            for rows in groups if in_blocks else [np.arange(len(stamps))]:
                stamps[rows] += DAY * _after(np.diff(stamps[rows]) < -DAY // 2)
        _place_repeated_hour(stamps, repeats, lines, groups, shuffled=shuffled)
        for rows in groups:
            if not shuffled:
                _check_apart(stamps[rows], values[rows], lines[rows], times)
        order = np.argsort(stamps, kind="stable")
        return stamps[order], series[order], values[order]


def _after(events: Array) -> Array:
    """For each row, how many of the steps before it were events."""
    return np.concatenate(([0], np.cumsum(events)))


def _place_repeated_hour(
    stamps: Array, repeats: Array, lines: Array, groups: list[Array], *, shuffled: bool
) -> None:
    """Rows in the hour that comes twice are in the second once the clock has gone back."""
    for day in np.unique(stamps[repeats > 0] // DAY).tolist():
        twice = (repeats > 0) & (stamps // DAY == day)
        if np.count_nonzero(np.diff(stamps[twice]) < -JITTER) == 1:
            parts = [np.flatnonzero(twice)]
        else:
            parts = [rows[twice[rows]] for rows in groups]
        turns = [_after(np.diff(stamps[rows]) < -JITTER)[: len(rows)] for rows in parts]
        # A log that runs through both hours, and never goes back, was sorted by its clock.
        spans_both = stamps.min() < stamps[twice].min() and stamps[twice].max() < stamps.max()
        sorted_by_clock = spans_both and twice.sum() > 20 and not any(map(np.any, turns))
        if shuffled or sorted_by_clock:
            raise InputError(
                f"line {lines[twice][0]}: the hour at the end of summer time comes twice, and the"
                " rows' order does not tell which is meant; export the times in UTC"
            )
        for rows, turn in zip(parts, turns, strict=True):
            stamps[rows] += (turn > 0) * repeats[rows].astype(np.int64) * SECOND


def _check_apart(stamps: Array, values: Array, lines: Array, times: TimeColumn) -> None:
    """Refuse a series whose stretches overlap in time, unless they hold the same rows."""
    jitter = 0 if times.counts_frames else JITTER
    starts = np.flatnonzero(np.diff(stamps) < -jitter) + 1
    if not len(starts):
        return
    for row in starts if times.unzoned else ():
        if _ends_summer_time(stamps[row - 1], stamps[row]):
            raise InputError(
                f"line {lines[row]}: the clock goes back, as at the end of summer time; give the"
                " dates, and set passage.time_zone to a name such as Europe/Berlin"
            )
    # Two exports that overlap repeat each other's rows.
    fresh = np.zeros(len(stamps), dtype=bool)
    fresh[np.unique(np.column_stack((stamps, values)), axis=0, return_index=True)[1]] = True
    runs = [rows[fresh[rows]] for rows in np.split(np.arange(len(stamps)), starts)]
    runs = sorted((rows for rows in runs if len(rows)), key=lambda rows: stamps[rows[0]])
    for earlier, later in pairwise(runs):
        row = max(earlier[0], later[0])
        # Times that count from the start of a recording may be those of another recording.
        relative = later[0] < earlier[0] and stamps[later[0]] < EARLIEST_DATE
        if relative or stamps[later[0]] < stamps[earlier[-1]]:
            raise InputError(
                f"line {lines[row]}: {times.name} goes back; sort the oldest row first, or if"
                " another lane or device begins here, name it in a column `lane`"
            )


def _ends_summer_time(before: int, after: int) -> bool:
    """Clocks go back by an hour, in the small hours of a Sunday."""
    moment = datetime.fromtimestamp(int(after) // SECOND, timezone.utc)
    sunday = moment.isoweekday() == 7 or moment.year == 1970
    return bool(0 < before - after <= HOUR and 1 <= moment.hour <= 3 and sunday)
