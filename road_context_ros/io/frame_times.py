"""The times of a folder's frames."""

import re
import statistics
from collections.abc import Sequence
from datetime import datetime, timezone
from itertools import pairwise
from pathlib import Path

from road_context_ros.core.notices import Notices
from road_context_ros.core.stamps import SECOND, Stamp, nanoseconds

FOLDER_FPS = 10.0
PERIODS = (SECOND // 250, 10 * SECOND)
"""Names that are usually closer hold a counter, and those farther apart are of separate photos."""
_DATE = r"((?:19|20)\d\d)-?(\d\d)-?(\d\d)[-_T ]?(\d\d)[-_:.]?(\d\d)[-_:.]?(\d\d)"
_FRACTION = r"(?P<mark>[-_.]?)(?P<fraction>\d{0,9})(?!\d)"
PATTERNS = (
    re.compile(rf"(?<!\d)(?P<seconds>[12]\d{{9}})(?=(\d{{3}})*(?!\d)){_FRACTION}"),
    re.compile(rf"(?<!\d){_DATE}{_FRACTION}"),
    re.compile(rf"^(?P<seconds>\d{{1,9}})(?=\.\d){_FRACTION}$"),
)


def timed_frames(files: Sequence[Path], fps: float, notices: Notices) -> list[tuple[Stamp, Path]]:
    """The files in order of time: at `fps`, or with 0 at the times in their names, if any."""
    for pattern in PATTERNS:
        if stamps := _named_times(files, pattern):
            timed = sorted(zip(stamps, files, strict=True))
            if not fps:
                notices.add("the frames' times are taken from their names; --fps overrides that")
                return timed
            files = [file for _, file in timed]
            break
    return [(nanoseconds(index / (fps or FOLDER_FPS)), file) for index, file in enumerate(files)]


def _named_times(files: Sequence[Path], pattern: re.Pattern[str]) -> list[Stamp]:
    """Nothing, unless every name holds a time of its own and they are a camera's period apart."""
    matches = [match for file in files if (match := pattern.search(file.stem))]
    if len(matches) < max(len(files), 2):
        return []
    width = max(len(match["fraction"]) for match in matches)
    try:
        stamps = [_seconds(match) * SECOND + _fraction(match, width) for match in matches]
    except ValueError:
        return []
    gaps = [later - earlier for earlier, later in pairwise(sorted(stamps))]
    return stamps if all(gaps) and PERIODS[0] <= statistics.median(gaps) <= PERIODS[1] else []


def _seconds(match: re.Match[str]) -> int:
    if "seconds" in match.re.groupindex:
        return int(match["seconds"])
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    return int(datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc).timestamp())


def _fraction(match: re.Match[str], width: int) -> Stamp:
    """Decimals follow a point. After another mark come ms, µs or ns, perhaps with no zeros."""
    if match["mark"] == ".":
        return int(match["fraction"].ljust(9, "0"))
    return int(match["fraction"].zfill(width).ljust(9, "0")) if width in (3, 6, 9) else 0
