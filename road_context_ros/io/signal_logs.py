"""Logs of lanes' sensors: a column for each sensor, or a signal controller's events."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.notices import Notices, listed
from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.core.samples import GATE_SENSORS, GateSignals, Signal
from road_context_ros.core.stamps import SECOND, seconds
from road_context_ros.core.streams import GATE
from road_context_ros.core.types import Array
from road_context_ros.io.detector_events import complete_pulses
from road_context_ros.io.signal_order import LogRows
from road_context_ros.io.signal_times import DATE_ORDERS, TimeColumn, find_time_column
from road_context_ros.io.tables import Row, read_rows
from road_context_ros.io.time_zones import chosen_zone

SPELLINGS = {
    "loop": ("loop", "inductionloop"),
    "shield": ("shield",),
    "correlation": ("correlation", "cor", "corr"),
    "coupler": ("coupler", "trailercoupler"),
    "reference": ("reference", "refpass", "ref"),
    "channel": (
        *("channel", "detectorchannel", "detchannel", "parameter", "param", "eventparam"),
        *("eventparameter", "eventdata", "detector", "detectorid", "detectornumber"),
    ),
    "event": ("eventcode", "eventtypeid", "eventid", "event", "eventtype", "code"),
}
"""In order of preference, and without the `_` between words."""
PLACE = re.compile(
    r"(toll)?(device|signal|controller|location|intersection|int|junction|site|station|asset|unit(?=.)"
    r"|plaza|booth|gate|lane|direction)(id|identifier|no|nr|num|number|name|code)?|ip(address)?"
)
"""Columns that tell one lane or device from another."""
WORDS = {
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "off", "clear"), Signal.CLEAR),
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "on", "occupied"), Signal.OCCUPIED),
    **dict.fromkeys(("", "absent"), Signal.ABSENT),
}
MAY_BE_STATES = ("gate", "signal", "direction")
STATE_WORDS = {
    *WORDS,
    *[
        "open",
        "closed",
        "up",
        "down",
        "red",
        "amber",
        "yellow",
        "green",
        "forward",
        "reverse",
        "-1",
    ],
}
DETECTOR_EVENTS: dict[float, Signal] = {81: Signal.CLEAR, 82: Signal.OCCUPIED}
DETECTOR_WORDS = {"detector off": 81, "off": 81, "detector on": 82, "on": 82}
CHANNELS = range(256)
MAX_LANES = 4096
SPREADSHEET_DAYS = range(36_526, 50_424)
"""The years 2000 to 2038, as a spreadsheet stores dates."""
STATES = list(product(Signal, repeat=len(GATE_SENSORS) + 1))
"""All that a row can say of the sensors and the reference. A row is kept as an index in this."""
STATE_INDEX = {states: index for index, states in enumerate(STATES)}
BATCH = 4096

Place = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class LogOptions(Parameters):
    """How to read a signal log."""

    log_channel: int = parameter(
        -1, "The channel to read from a controller's event log; -1 for all.", limits=(-1, 255)
    )
    log_lane: str = parameter("", "The lane to read from a log of several, by its id.")
    log_frame_rate: float = parameter(
        25.0, "Frames a second in a log that counts frames.", limits=(0.1, 10_000)
    )
    log_dates: str = parameter(
        "unstated", "How a log means a date such as 01/02/2024.", choices=DATE_ORDERS
    )
    time_zone: str = parameter(
        "",
        "The lane's zone, such as Europe/Berlin: that of a log's times that name none, and of the"
        " counts and the report. Empty for UTC.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        chosen_zone(self.time_zone)


class LogRow(NamedTuple):
    signals: GateSignals
    reference: bool | None = None
    """Whether a vehicle was truly there, if the log says."""


def read_gate_signals(
    path: Path,
    options: LogOptions | None = None,
    *,
    one_lane: bool = False,
    notices: Notices | None = None,
) -> Iterator[GateSignals]:
    rows = read_signal_log(path, options, one_lane=one_lane, notices=notices)
    return (row.signals for row in rows)


def read_signal_log(
    path: Path,
    options: LogOptions | None = None,
    *,
    one_lane: bool = False,
    notices: Notices | None = None,
) -> Iterator[LogRow]:
    """A log's rows, oldest first. `one_lane` refuses a log of several lanes or channels.

    What is ignored or assumed goes to `notices`, or else is logged.
    """
    options = options or LogOptions()
    if notices is None:
        notices = Notices()
        notices.log_as(path)
    with error_context(path):
        names, stamps, lanes, values = _read(path, options, notices)
        wanted = _choose_lanes(names, options, one_lane=one_lane)
    for start in range(0, len(stamps), BATCH):
        batch = (column[start : start + BATCH].tolist() for column in (stamps, lanes, values))
        for stamp, lane, value in zip(*batch, strict=True):
            if names[lane] in wanted:
                loop, shield, correlation, coupler, reference = STATES[value]
                signals = GateSignals(
                    stream=GATE,
                    stamp=stamp,
                    loop=loop,
                    shield=shield,
                    correlation=correlation,
                    coupler=coupler,
                    lane=names[lane],
                )
                yield LogRow(signals, reference is Signal.OCCUPIED if reference else None)


def _read(
    path: Path, options: LogOptions, notices: Notices
) -> tuple[list[str], Array, Array, Array]:
    """The lanes' names, and each row's stamp, lane and index in STATES."""
    expected = "frame or time, and either loop, shield or cor, or channel and event"
    rest = read_rows(path, _is_header, expected)
    if (first := next(rest, None)) is None:
        raise InputError("has no rows under its header")
    times = TimeColumn(
        first,
        frame_rate=options.log_frame_rate,
        date_order=options.log_dates,
        zone=chosen_zone(options.time_zone),
    )
    columns = _find_columns(first.cells)
    has_sensors = bool(columns.keys() & GATE_SENSORS[:-1])
    for unused in ("event",) if has_sensors else ("coupler", "reference"):
        columns.pop(unused, None)
    labels = [name for name in first.cells if _names_lanes(path, name)]
    if unread := [
        n for n in first.cells if n not in {"", *columns.values(), *times.columns, *labels}
    ]:
        hint = has_sensors and not columns.keys() >= set(GATE_SENSORS[:-1])
        advice = "; sensors are named loop, shield, cor" if hint else ""
        notices.add(f"columns not read: {listed(unread, 20)}{advice}")
    labels += [columns["channel"]] if "channel" in columns else []

    places: dict[Place, int] = {}
    rows = LogRows()
    read = _sensor_rows if has_sensors else _detector_events
    for row, place, value in read(chain([first], rest), columns, labels):
        lane = places.setdefault(place, len(places))
        if lane >= MAX_LANES:
            raise row.error(f"{', '.join(labels)} name over {MAX_LANES:,} lanes; split the log")
        # An export may give all of a channel's ons, and then all of its offs.
        rows.add(row.line, times.read(row), 2 * lane + (not has_sensors and value - 1), value)
    if not rows:
        raise InputError("has no detector events (81 and 82)")
    stamps, series, values = rows.in_order(times)
    _check_resolution(stamps, times, notices)
    names, lanes = _lane_names(list(places), labels, columns.get("channel")), series // 2
    if not has_sensors:
        stamps, lanes, occupied = complete_pulses(names, stamps, lanes, values - 1 > 0, notices)
        off, on = (STATE_INDEX[(state, *[Signal.ABSENT] * 4)] for state in DETECTOR_EVENTS.values())
        values = np.where(occupied, on, off)
    return names, stamps, lanes, values


def _find_columns(names: Iterable[str]) -> dict[str, str]:
    """The file's name for each column that it has."""
    present = {name.replace("_", ""): name for name in names}
    return {
        meaning: present[name]
        for meaning, spellings in SPELLINGS.items()
        for name in reversed(spellings)
        if name in present
    }


def _is_header(names: list[str]) -> bool:
    found = _find_columns(names).keys()
    has_signals = bool(found & GATE_SENSORS[:-1]) or found >= {"channel", "event"}
    return has_signals and find_time_column(names) is not None


def _names_lanes(path: Path, column: str) -> bool:
    """A `gate` may be a lane, or the state of its barrier."""
    if column in MAY_BE_STATES:
        rows = read_rows(path, _is_header, "")
        return any(row.cells[column].lower() not in STATE_WORDS for row in rows)
    return bool(PLACE.fullmatch(column.replace("_", "")))


class _Places:
    """Tells a row's lane from its labels. `North` is `north`, and a spreadsheet's 7.0 is 7."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels
        self._spellings: dict[str, str] = {}

    def of(self, row: Row) -> Place:
        texts = (re.sub(r"^(\d+)[.,]0$", r"\1", row.cells[name]) for name in self.labels)
        return tuple(self._spellings.setdefault(text.casefold(), text) for text in texts)


def _sensor_rows(
    rows: Iterable[Row], columns: dict[str, str], labels: Sequence[str]
) -> Iterator[tuple[Row, Place, int]]:
    names = [columns.get(meaning) for meaning in (*GATE_SENSORS, "reference")]
    lanes: dict[Place, list[Signal]] = {}
    heard, places = False, _Places(labels)
    for row in rows:
        place = places.of(row)
        if lanes and any(bool(a) != bool(b) for a, b in zip(place, next(iter(lanes)), strict=True)):
            raise row.error(f"fill in {' and '.join(labels)} in every row, or in none")
        states = lanes.setdefault(place, [Signal.ABSENT] * len(names))
        for index, name in enumerate(names):
            if name:
                text = row.cells[name]
                # An empty cell under a value could mean unchanged, clear or absent.
                if (state := WORDS.get(text.lower())) is None or (states[index] and not text):
                    raise row.error(f"{name} is {text!r}; write 0 or 1, true or false, or absent")
                states[index] = state
        heard = heard or any(states[:3])
        yield row, place, STATE_INDEX[tuple(states)]
    if not heard:
        raise InputError("has no values for loop, shield or cor")


def _detector_events(
    rows: Iterable[Row], columns: dict[str, str], labels: Sequence[str]
) -> Iterator[tuple[Row, Place, int]]:
    devices = _Places(labels[:-1])
    for row in rows:
        code = DETECTOR_WORDS.get(row.cells[columns["event"]].lower())
        if state := DETECTOR_EVENTS.get(code or row.number(columns["event"])):
            if (channel := row.number(columns["channel"])) not in CHANNELS:
                raise row.error(f"channel {channel:g} is not a whole number from 0 to 255")
            yield row, (*devices.of(row), str(int(channel))), int(state)


def _lane_names(places: list[Place], labels: Sequence[str], channel: str | None) -> list[str]:
    """A lane's channel or `lane` column, after those of its other labels that tell lanes apart."""
    telling = [
        at
        for at, label in enumerate(labels)
        if label == channel
        or (not channel and label.startswith("lane"))
        or len({place[at] for place in places}) > 1
    ]
    return ["/".join(place[at] for at in telling) for place in places]


def _choose_lanes(names: Sequence[str], options: LogOptions, *, one_lane: bool) -> set[str]:
    known = listed(sorted(names, key=lambda name: (len(name), name)), 64)
    wanted = set(names)
    if options.log_channel >= 0 and any(names):
        wanted = {name for name in names if name.rpartition("/")[2] == str(options.log_channel)}
        if not wanted:
            raise InputError(f"has no channel {options.log_channel}, only {known}")
    if options.log_lane and not (wanted := wanted & {options.log_lane}):
        raise InputError(f"has no lane {options.log_lane}, only {known or 'one with no name'}")
    if one_lane and len(wanted) > 1:
        raise InputError(f"has several channels or lanes; set passage.log_lane to one of {known}")
    return wanted


def _check_resolution(stamps: Array, times: TimeColumn, notices: Notices) -> None:
    count, first, span = len(stamps), int(stamps[0]), int(stamps[-1] - stamps[0])
    if count > 2 and first // SECOND in SPREADSHEET_DAYS and span < count * SECOND // 2000:
        raise InputError(
            f"{count} rows span {seconds(span):g} s; give {times.name} in"
            " seconds or as dates, not as a spreadsheet's count of days"
        )
    if count > 20 and not times.counts_frames and not (stamps % SECOND).any():
        notices.add("times are in whole seconds, so brief passages are lost")
