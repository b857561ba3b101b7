"""GPS from a GPX or NMEA file that lies beside a video and has its name."""

import glob
import heapq
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone
from functools import reduce
from itertools import pairwise
from operator import xor
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from dateutil.parser import isoparse

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.geodesy import is_position, to_degrees, to_space
from road_context_ros.core.samples import Fix
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.streams import GPS
from road_context_ros.io.recording import Record, Recording

SUFFIXES = (".gpx", ".nmea", ".nma", ".gps")
DAY = 86_400
PERIOD = 0.2
"""Positions are interpolated at this interval, in seconds, across gaps of up to MAX_GAP."""
MAX_GAP = 15.0
MAX_OVERHANG = 5.0
"""Seconds by which a video's own track may outlast it."""
SENTENCE = re.compile(rb"\$(\w\w(?:RMC|GGA),[^*$\r\n]*)(?:\*([0-9A-Fa-f]{2}))?")


class TrackPoint(NamedTuple):
    """Seconds since 1970, and degrees. A receiver with no fix still tells the time."""

    time: float
    latitude: float = np.nan
    longitude: float = np.nan


def track_beside(video: Path) -> Path | None:
    named = sorted(video.parent.glob(f"{glob.escape(video.stem)}.*"))
    return next((f for f in named if f.stem == video.stem and f.suffix.lower() in SUFFIXES), None)


def with_track(video: Recording, path: Path) -> Recording:
    """Add the positions of the track beside the video at `path`, if there is one."""
    if (file := track_beside(path)) is None:
        return video
    try:
        with error_context(file.name, ValueError, LookupError, ElementTree.ParseError):
            points = read_track(file)
            created, duration = _video_times(path)
            start = _video_start(points, created, duration)
    except InputError as error:
        video.notices.add(f"left out the GPS track {error}")
        return video
    basis = "by the video's creation time" if start == created else "taken to start with the video"
    video.notices.add(f"positions are from {file.name}, {basis}")
    fixes = list(_fixes(points, start, duration))
    return replace(
        video,
        streams=(*video.streams, GPS),
        records=lambda: heapq.merge(fixes, video.records(), key=lambda record: record.arrival),
        count=video.count and video.count + len(fixes),
    )


def read_track(path: Path) -> list[TrackPoint]:
    """The points of a GPX or NMEA file, in order of time."""
    read = _read_gpx if path.suffix.lower() == ".gpx" else _read_nmea
    points = sorted({point.time: point for point in read(path.read_bytes())}.values())
    if not any(is_position(*point[1:]) for point in points):
        raise InputError("holds no position with a time")
    return points


def _read_gpx(content: bytes) -> Iterator[TrackPoint]:
    for point in ElementTree.fromstring(content.lstrip()).iterfind(".//{*}trkpt"):
        if time := point.findtext("{*}time", "").strip():
            yield TrackPoint(_utc(time), float(point.get("lat", "")), float(point.get("lon", "")))


def _read_nmea(content: bytes) -> Iterator[TrackPoint]:
    """Only RMC sentences have a date, so GGA is read from a file that has none of those."""
    kind, previous = b"RMC" if b"RMC," in content else b"GGA", None
    for body, checksum in SENTENCE.findall(content):
        if body[2:5] != kind or (checksum and int(checksum, 16) != reduce(xor, body)):
            continue
        with suppress(ValueError, IndexError):  # Serial lines lose characters.
            _, clock, *rest = body.decode().split(",")
            time = int(clock[:2]) * 3600 + int(clock[2:4]) * 60 + float(clock[4:])
            if kind == b"RMC":
                fixed, place, date = rest[0] == "A", rest[1:5], rest[7]
                time += _utc(f"20{date[4:6]}-{date[2:4]}-{date[:2]}")
            else:
                fixed, place = int(rest[4]) > 0, rest[:4]
                time += 0 if previous is None else DAY * round((previous - time) / DAY)
            previous = time
            degrees = (_degrees(*place[:2]), _degrees(*place[2:])) if fixed else ()
            yield TrackPoint(time, *degrees)


def _degrees(degrees_and_minutes: str, hemisphere: str) -> float:
    degrees, minutes = divmod(float(degrees_and_minutes), 100)
    return (degrees + minutes / 60) * (-1 if hemisphere in ("S", "W") else 1)


def _utc(text: str) -> float:
    moment: datetime = isoparse(text)
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


def _video_times(path: Path) -> tuple[float, float]:
    """When the video says that it was made, and its length. NaN where it does not say."""
    import av  # FFmpeg is slow to load.

    from road_context_ros.io.videos import LOCAL_ONLY

    with av.open(f"file:{path}", options=LOCAL_ONLY) as container:
        created, duration = np.nan, (container.duration or np.nan) / av.time_base
        with suppress(ValueError):
            created = _utc(container.metadata.get("creation_time", ""))
        return created, duration


def _video_start(points: list[TrackPoint], created: float, duration: float) -> float:
    """The time on the track at which the video starts."""
    first, last = points[0].time, points[-1].time
    before, after = created - first, last - created - duration
    # Dashcams write local time, or the clip's end: trust it only if one span lies in the other.
    if min(before, after) > -MAX_OVERHANG or max(before, after) < MAX_OVERHANG:
        return created
    if last - first > duration + MAX_OVERHANG:
        raise InputError(
            f"it lasts {last - first:.0f} s and the video {duration:.0f} s, whose creation_time "
            "does not place it on the track; cut the track to the video"
        )
    return first


def _fixes(points: list[TrackPoint], start: float, duration: float) -> Iterator[Record]:
    placed = [point for point in points if is_position(*point[1:])]
    for this, following in pairwise([*placed, placed[-1]]):
        gap = following.time - this.time
        if following.time < start or this.time > start + duration:
            continue
        steps = max(round(gap / PERIOD), 1) if gap <= MAX_GAP else 1
        ends = to_space(np.array([this[1:], following[1:]]))
        degrees = to_degrees(np.linspace(ends[0], ends[1], steps, endpoint=False)).tolist()
        for step, (latitude, longitude) in enumerate(degrees):
            time = this.time - start + gap * step / steps
            if not (time < 0 or time > duration):
                stamp = nanoseconds(round(time, 3))
                yield Record.of(
                    Fix(stream=GPS, stamp=stamp, latitude=latitude, longitude=longitude)
                )
