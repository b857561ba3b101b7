"""Completes a signal controller's log where it has only one of a detector's two events."""

from collections.abc import Sequence

import numpy as np

from road_context_ros.core.notices import Notices, listed
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.types import Array

PULSE = (SECOND // 5, SECOND * 3 // 5)
"""Where the log does not say, a vehicle stays for a third of its headway, within these limits."""
MIN_RUN = 3
"""So many like events in a row are vehicles. Two may be one event that was logged twice."""
MIN_HEADWAY = SECOND // 4


def complete_pulses(
    names: Sequence[str], stamps: Array, lanes: Array, occupied: Array, notices: Notices
) -> tuple[Array, Array, Array]:
    """Add the off after each lone on, and the on before each lone off. Rows are oldest first."""
    parts, completed, repeated = [], [], 0
    by_lane = np.argsort(lanes, kind="stable")
    for rows in np.split(by_lane, np.flatnonzero(np.diff(lanes[by_lane])) + 1):
        lane = int(lanes[rows[0]])
        times, on = _alternating(stamps[rows], occupied[rows])
        run = np.cumsum(np.diff(on, prepend=on[0]))
        one_sided = len(on) > 1 and not run[-1]
        in_run = (np.bincount(run)[run] >= MIN_RUN) | one_sided
        # A run's last on has its off, and its first off has its on.
        lone_on = in_run & on & np.append(on[1:], True)
        lone_off = in_run & ~on & np.insert(~on[:-1], 0, True)
        headways = np.diff(times, prepend=times[0] - 2 * SECOND, append=times[-1] + 2 * SECOND)
        stays = np.minimum((headways // 3).clip(*PULSE), headways // 2)
        offs = (times + stays[1:])[lone_on]
        ons = np.maximum(times - stays[:-1], 0)[lone_off]
        if len(offs) + len(ons):
            completed.append(names[lane])
        repeated += int(np.count_nonzero(on[1:] & on[:-1] & ~in_run[1:]))
        for part, state in ((ons, True), (times, on), (offs, False)):
            parts.append((part, np.full(len(part), lane, np.uint16), np.resize(state, len(part))))
    if completed:
        notices.add(
            f"on or off events are missing on channel {listed(completed)}: each event without"
            " its pair is counted as a vehicle, and the occupancy is too low"
        )
    if repeated:
        notices.add(f"{repeated:,} on events that repeat the one before are not counted again")
    stamps, lanes, occupied = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(stamps, kind="stable")
    return stamps[order], lanes[order], occupied[order]


def _alternating(times: Array, on: Array) -> tuple[Array, Array]:
    """Without rows that are there twice, and with an on and an off of one instant in turn."""
    order = np.lexsort((on, times))
    times, on = times[order], on[order]
    kept = np.insert((np.diff(times) >= MIN_HEADWAY) | np.diff(on), 0, True)
    times, on = times[kept], on[kept]
    for at in np.flatnonzero(np.diff(times) == 0).tolist():
        on[at] = not (at and on[at - 1])
        on[at + 1] = not on[at]
    return times, on
