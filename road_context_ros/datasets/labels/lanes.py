"""`lanes.jsonl`: a line of JSON for each image, with polylines or masks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.types import Array
from road_context_ros.datasets.labels.files import named_file, read_lines

MASKS = ("lane_mask", "drivable_mask", "bank_mask")


class LaneLabels(NamedTuple):
    lines: list[Array] | None
    masks: Mapping[str, Path]


def read_lanes(path: Path) -> dict[Path, LaneLabels]:
    entries: dict[Path, object] = {}
    labels = {}
    for place, line in read_lines(path):
        with error_context(place, RecursionError):
            entry = _parse(line)
            image = named_file(entry["path"], [path.parent])
            if entries.setdefault(image, entry) != entry:
                raise InputError(f"{entry['path']} is labelled on an earlier line too")
            lines = None if entry.get("lanes") is None else polylines(entry["lanes"])
            masks = {m: named_file(str(entry[m]), [path.parent]) for m in MASKS if entry.get(m)}
            labels[image] = LaneLabels(lines, masks)
    return labels


def _parse(line: str) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"{error.msg} at column {error.colno}"
        raise InputError(f"expected one whole JSON object on each line: {cause}") from None
    if not (isinstance(entry, dict) and isinstance(entry.get("path"), str)):
        raise InputError('expected an object with the picture\'s "path"')
    return entry


def polylines(listed: Any) -> list[Array]:
    unusable = InputError("expected a list of lines, each of two or more [x, y] in pixels")
    try:
        lines = [np.array(line, float) for line in listed if line != []]
    except (TypeError, ValueError):
        raise unusable from None
    for line in lines:
        if line.shape[1:] != (2,) or len(line) < 2 or not np.isfinite(line).all():
            raise unusable
        if np.abs(line).max() <= 1:
            raise unusable
    return lines
