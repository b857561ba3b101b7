"""The time of a row of a signal log, however it is spelled."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.io.tables import Row
from road_context_ros.io.time_zones import ABBREVIATIONS, find_zone

FRAME_COLUMNS = ("frame", "frame_no", "frame_number")
CLOCK_COLUMNS = ("timestamp", "time_stamp", "datetime", "date_time", "stamp", "time")
TIME_COLUMNS = (*FRAME_COLUMNS, *CLOCK_COLUMNS, "seconds", "t")
ZONE_COLUMNS = ("time_zone", "timezone", "tz", "utc_offset")
UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), SECOND),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), SECOND // 1000),
    **dict.fromkeys(("us", "µs", "microsecond", "microseconds"), 1000),
    **dict.fromkeys(("ns", "nanosecond", "nanoseconds"), 1),
    **dict.fromkeys(("min", "minutes"), 60 * SECOND),
}
DATE_ORDERS = ("unstated", "day_first", "month_first")
LAST_SECOND = 2**31 - 1
"""The most that a ROS stamp holds."""
DAY = 86_400 * SECOND

_EPOCH = datetime(1970, 1, 1)
_QUALIFIED = re.compile(
    rf"(?:(?:event|local|utc)_?)?(?:{'|'.join(CLOCK_COLUMNS)}|t(?=_))_?"
    rf"(|local|{'|'.join((*UNITS, *ABBREVIATIONS)).lower()}|[aci]st|(?:utc|gmt|hh|yyyy)_.*"
    r"|(?:africa|america|asia|australia|europe|pacific|us)_.*)"
)
_MOMENT = re.compile(
    r"(?P<date>.*?)T?(?<!\d)(?P<hour>\d\d?):(?P<minute>[0-5]?\d):(?P<second>[0-5]?\d|60)(?!\d)"
    r"(?:[.,](?P<fraction>\d+))? ?(?:(?P<half>[ap])\.?m\b\.?)?(?P<zone>.*?)(?P<year> \d{4})?",
    re.IGNORECASE,
)


class Moment(NamedTuple):
    stamp: Stamp
    repeat: int = 0
    """How much later the clock shows this time again, as summer time ends."""


def find_time_column(names: list[str]) -> str | None:
    """A plain name, or else one with a unit or a zone, as `time_ms` or `Timestamp (UTC)`."""
    plain = (name for name in TIME_COLUMNS if name in names)
    return next(plain, None) or next(filter(_QUALIFIED.fullmatch, names), None)


class TimeColumn:
    """Reads the rows of one table. A date that names no zone is in `zone`, or else in UTC."""

    def __init__(
        self, first: Row, *, frame_rate: float, date_order: str, zone: tzinfo | None
    ) -> None:
        self.name = find_time_column(list(first.cells)) or ""
        self._zone_column = next((name for name in ZONE_COLUMNS if name in first.cells), "")
        self.columns = {self.name, self._zone_column, "date"}
        qualified = _QUALIFIED.fullmatch(self.name)
        suffix = qualified[1] if qualified else "utc" if self.name.startswith("utc") else ""
        self._unit = first.units.get(self.name, suffix)
        self.counts_frames = self.name in FRAME_COLUMNS or self._unit.lower() in ("frame", "frames")
        self._tick = SECOND / frame_rate if self.counts_frames else UNITS.get(self._unit.lower())
        stated = "utc" if self.name.startswith("utc") else self._unit
        self._zone = find_zone(stated) or zone
        self._date_order = date_order
        self.undated = False
        """A row has had a time of day and no date."""
        self.unzoned = False
        """A row has had a time of day in no known zone."""

    def read(self, row: Row) -> Moment:
        text = row.cells[self.name]
        if ":" in text and not self.counts_frames:
            moment = self._read_clock(row, text)
        else:
            moment = Moment(self._read_number(row, text))
        if not 0 <= moment.stamp <= LAST_SECOND * SECOND:
            raise row.error(
                f"{self.name} {text!r} is outside 0 to {LAST_SECOND:,} seconds (1970 to 2038);"
                " name a column of milliseconds time_ms"
            )
        return moment

    def _read_number(self, row: Row, text: str) -> Stamp:
        number = int(text) if text.isdecimal() and len(text) < 20 else row.number(self.name)
        if self.counts_frames and (number % 1 or re.search(r"\.\d{3}$", text)):
            raise row.error(f"{self.name} {text!r} is not a plain whole number")
        if self._tick is None and self._unit and not find_zone(self._unit):
            raise row.error(f"{self.name} is in {self._unit!r}; give it in s, ms, us or ns")
        elapsed = number * (self._tick or SECOND) / SECOND
        return round(elapsed * 1_000_000) * 1000 if 0 <= elapsed <= LAST_SECOND else -1

    def _read_clock(self, row: Row, text: str) -> Moment:
        if not (parts := _MOMENT.fullmatch(text)):
            raise row.error(f"the time {text!r} lacks hours, minutes or seconds; save it in full")
        hour = int(parts["hour"])
        if parts["half"] and hour <= 12:
            hour = hour % 12 + 12 * (parts["half"] in "pP")
        elapsed = (hour * 60 + int(parts["minute"])) * 60 + int(parts["second"])
        fraction = round(float(f"0.{parts['fraction'] or 0}") * 1_000_000) * 1000
        date = (parts["date"] + (parts["year"] or "")).strip(" :,_") or row.cells.get("date", "")
        named = parts["zone"].strip() or row.cells.get(self._zone_column, "")
        if not date:  # With no day, only an offset beside it can move it.
            zone = find_zone(named) if named else timezone.utc
            if zone is None:
                raise row.error(f"{text!r} is not a date and time")
            self.undated, self.unzoned = True, not named
            elapsed -= int((zone.utcoffset(None) or timedelta()).total_seconds())
            return Moment(
                (elapsed * SECOND + fraction) % DAY if named else elapsed * SECOND + fraction
            )
        try:
            days = _read_date(date, self._date_order)
            local = min(days) + timedelta(seconds=elapsed)
            if hour > 24:
                raise ValueError(hour)
        except (ValueError, OverflowError):
            raise row.error(f"{text!r} is not a date and time") from None
        if len(days) > 1:
            raise row.error(
                f"the date {date!r} is ambiguous; write it as YYYY-MM-DD, or set passage.log_dates"
            )
        early, late = self._offsets(row, local, named)
        whole = (local - _EPOCH - early) // timedelta(seconds=1)
        return Moment(
            whole * SECOND + fraction, max(int((early - late).total_seconds()), 0) * SECOND
        )

    def _offsets(self, row: Row, local: datetime, named: str) -> list[timedelta]:
        """From UTC, the first and the second time that the clock shows `local`."""
        zone = (find_zone(named) if named else None) or self._zone
        self.unzoned |= zone is None
        folds = [local.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
        if named and not find_zone(named):
            folds = 2 * [fold for fold in folds if fold.tzname() == named.upper()][:1]
            if not folds:
                raise row.error(
                    f"the time zone {named!r} is unknown or names several; write its offset, or"
                    " set passage.time_zone to a name such as America/Chicago"
                )
        return [fold.utcoffset() or timedelta() for fold in folds]


@lru_cache(maxsize=64)
def _read_date(text: str, order: str) -> frozenset[datetime]:
    """The midnights that it could mean."""
    choices = (False, True) if order == "unstated" else (order == "day_first",)
    return frozenset(
        parser.parse(text, default=_EPOCH, dayfirst=day_first, ignoretz=True)
        for day_first in ((False,) if re.match(r"\d{4}", text) else choices)
    )
