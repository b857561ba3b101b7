"""The map of `process --map`: a page that needs no network, and the same as GeoJSON."""

import json
import math
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

import numpy as np

from road_context_ros.core.atomic import SIGNATURE
from road_context_ros.core.geodesy import east_north, to_degrees
from road_context_ros.core.types import Array, Json
from road_context_ros.report.page import write_page
from road_context_ros.report.segments import Segment, Visit, clear_first
from road_context_ros.viz.captions import LEVELS

WIDTH, MAX_HEIGHT, MARGIN = 1100, 640, 44
MIN_SPAN = 200.0
MAX_URGENT, MAX_LISTED, MAX_VISITS = 20, 1000, 8


class Shown(NamedTuple):
    number: int
    rank: int | None
    segment: Segment
    pixels: Array
    where: str
    """The latitude and longitude of its middle."""


def write_geojson(path: Path, segments: Sequence[Segment]) -> None:
    ranks = _ranks(segments)
    features = [
        {
            "type": "Feature",
            "id": number,
            "geometry": {
                "type": "LineString",
                "coordinates": to_degrees(np.array(segment.line))[:, ::-1].round(6).tolist(),
            },
            "properties": _visit_json(segment.latest)
            | {
                "trend": segment.trend,
                "clear_order": ranks.get(id(segment)),
                "length": round(segment.length),
                # Many viewers colour a line by this, as simplestyle has it.
                "stroke": "#{:02x}{:02x}{:02x}".format(*LEVELS[segment.latest.level][1]),
                "history": list(map(_visit_json, segment.visits)),
            },
        }
        for number, segment in enumerate(segments, 1)
    ]
    collection = {"type": "FeatureCollection", "origin": SIGNATURE, "features": features}
    path.write_text(json.dumps(collection) + "\n")


def write_map(path: Path, segments: Sequence[Segment], unmapped: Sequence[str]) -> None:
    """`unmapped` names the drives that gave nothing."""
    lines = [np.array(segment.line) for segment in segments]
    everywhere = np.vstack(lines)
    flatten = east_north(everywhere.mean(axis=0)) * (1, -1)
    low, high = (everywhere @ flatten).min(axis=0), (everywhere @ flatten).max(axis=0)
    span = np.maximum(high - low, MIN_SPAN)
    scale = float(min((np.array([WIDTH, MAX_HEIGHT]) - 2 * MARGIN) / span))
    height = round(max(scale * (high - low)[1] + 2 * MARGIN, MAX_HEIGHT / 2))
    shift = np.array([WIDTH, height]) / 2 - scale * (low + high) / 2
    ranks = _ranks(segments)
    shown = [
        Shown(
            number,
            ranks.get(id(segment)),
            segment,
            (scale * line @ flatten + shift).round(1),
            "{:.5f},{:.5f}".format(*to_degrees(line)[len(line) // 2]),
        )
        for number, (segment, line) in enumerate(zip(segments, lines, strict=True), 1)
    ]
    write_page(
        path,
        "map.html",
        name=path.stem,
        shown=shown,
        urgent=sorted((s for s in shown if s.rank), key=lambda s: s.rank or 0)[:MAX_URGENT],
        narrowed=len(ranks),
        lengths={k: sum(s.length for s in segments if s.latest.level is k) for k in LEVELS},
        levels=LEVELS,
        unmapped=unmapped,
        size=(WIDTH, height),
        scale=scale,
        bar=10 ** math.floor(math.log10(WIDTH / 4 / scale)),
        max_listed=MAX_LISTED,
        max_visits=MAX_VISITS,
        moment=_moment,
    )


def _ranks(segments: Sequence[Segment]) -> dict[int, int]:
    return {id(segment): rank for rank, segment in enumerate(clear_first(segments), 1)}


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, timezone.utc)


def _visit_json(visit: Visit) -> Json:
    return {
        "level": int(visit.level),
        "free_width": None if math.isnan(visit.free_width) else round(visit.free_width, 1),
        "time": _moment(visit.time).isoformat(timespec="seconds"),
        "drive": visit.drive,
    }
