"""Results as a CSV file that is safe to open in a spreadsheet."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from enum import IntEnum
from pathlib import Path
from typing import TypeGuard

from road_context_ros.core.results import Classified, Label, Lane, Result, Vehicle, Vehicles
from road_context_ros.io.messages.results import result_json

FORMULA_STARTS = ("=", "+", "-", "@")
BOX = ("box_left", "box_top", "box_right", "box_bottom")
FLATTENED = {
    "vehicles": (
        "track_id",
        *BOX,
        "x",
        "y",
        "width",
        "height",
        "closing_speed",
        "time_to_collision",
    ),
    "left": ("left_confidence",),
    "right": ("right_confidence",),
    "path": (),
    "path_pixels": (),
    "probabilities": (),
}
"""The columns that stand for a field that is more than one cell."""


@contextmanager
def table_writer(
    path: Path, columns: Sequence[str]
) -> Iterator[Callable[[Mapping[str, object]], None]]:
    # Excel reads a file as UTF-8 only if it starts with the mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)

        def write(row: Mapping[str, object]) -> None:
            writer.writerow(_cell(row.get(column)) for column in columns)

        yield write


def _cell(value: object) -> object:
    if isinstance(value, list | tuple):
        value = " ".join(str(_cell(item)) for item in value).strip()
    if isinstance(value, str):
        # Names come from other people's files, and must not run as formulas.
        return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else ""
    return "" if value is None else value


def result_columns(kinds: Iterable[type[Result]]) -> list[str]:
    columns = ["task", "time", "stamp", "label", "confidence"]
    for kind in kinds:
        for member in fields(kind):
            if issubclass(kind, Classified) and _is_label(member.type):
                columns += [f"p_{text}" for text in member.type.texts()]
            elif member.compare:
                columns += FLATTENED.get(member.name, [member.name])
    return list(dict.fromkeys(columns))


def _is_label(kind: object) -> TypeGuard[type[Label]]:
    return isinstance(kind, type) and issubclass(kind, Label)


def result_rows(result: Result, time: float) -> list[dict[str, object]]:
    """The fields of `process --json`, flat, with codes as words. Each vehicle has a row."""
    row: dict[str, object] = result_json(result) | {"time": time}
    row |= {name: v.name.lower() for name, v in vars(result).items() if isinstance(v, IntEnum)}
    if isinstance(result, Classified):
        columns = (f"p_{text}" for text in result.label.texts())
        row.update(zip(columns, result.probabilities, strict=True))
    elif isinstance(result, Lane):
        row.update(left_confidence=result.left.confidence, right_confidence=result.right.confidence)
    elif isinstance(result, Vehicles) and result.vehicles:
        return [row | _vehicle_cells(vehicle) for vehicle in result.vehicles]
    return [row]


def _vehicle_cells(vehicle: Vehicle) -> dict[str, object]:
    places = dict(zip((*BOX, "x", "y"), (*vehicle.box, *vehicle.position[:2]), strict=True))
    return vars(vehicle) | places | {"label": vehicle.label.text, "confidence": vehicle.score}
