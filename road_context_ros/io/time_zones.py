"""Time zones as logs and people spell them."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from road_context_ros.core.errors import InputError

HOURS_EAST = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "MDT",
    -5: "EST CDT",
    -4: "EDT",
    0: "Z UT UTC GMT WET",
    1: "CET MEZ BST WEST",
    2: "CEST MESZ EET SAST",
    3: "EEST MSK",
    8: "AWST HKT SGT",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
"""CST, IST and AST are left out, since each names several zones."""
ABBREVIATIONS = {name: hours for hours, names in HOURS_EAST.items() for name in names.split()}
OFFSET = re.compile(r"(?:UTC|GMT|Z)? ?([-+])(\d\d?)(?::?([0-5]\d))?(?![\d:])", re.IGNORECASE)


@lru_cache(maxsize=64)
def find_zone(text: str) -> tzinfo | None:
    """From an offset, an abbreviation or an IANA name. UTC+2 is east, though POSIX says west."""
    text = text.replace("\N{MINUS SIGN}", "-").strip("()[] ")
    if (offset := OFFSET.match(text)) and int(offset[2]) < 24:
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if text.upper() in ABBREVIATIONS:
        return timezone(timedelta(hours=ABBREVIATIONS[text.upper()]))
    if "/" not in text:
        return None
    name = next((n for n in available_timezones() if n.lower() == text.lower()), None)
    return ZoneInfo(name) if name else None


def chosen_zone(text: str) -> tzinfo | None:
    """The zone that the parameter `time_zone` names, if it is set."""
    if (zone := find_zone(text)) is None and text:
        raise InputError(f"time_zone must be a name such as Europe/Berlin or UTC+2, not {text!r}")
    return zone
