"""Targets from a scan's columns, whatever its driver calls them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.core.types import Array
from road_context_ros.io.messages.radar import check_count
from road_context_ros.io.tables import read_rows

# For each meaning, the names that drivers use, the best first.
NAMES = {
    "x": ("x",),
    "y": ("y",),
    "range": ("range",),
    "azimuth": ("azimuth",),
    "speed": (
        "vr",
        "range_rate",
        "radial_speed",
        "doppler_velocity",
        "v_doppler_mps",
        "velocity",
        "doppler",
    ),
    "vx": ("vx",),
    "vy": ("vy",),
    "strength": ("rcs", "amplitude", "power", "snr", "snr_db", "intensity", "mag"),
}
FARTHEST, FASTEST = 1000.0, 200.0
"""In m and m/s. Drivers mark an empty slot with far larger values."""


@dataclass(frozen=True, kw_only=True)
class RadarOptions(Parameters):
    radar_fields: str = parameter(
        "", "The radar's fields, where a guess is wrong: speed=intensity,strength=none."
    )
    radar_yaw: float = parameter(
        0.0,
        "From straight ahead to the radar's x axis, in rad, left positive.",
        limits=(-3.15, 3.15),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.named_fields()

    def named_fields(self) -> dict[str, str]:
        pairs = [
            pair.partition("=") for pair in self.radar_fields.replace(" ", "").split(",") if pair
        ]
        if wrong := [meaning for meaning, _, name in pairs if meaning not in NAMES or not name]:
            raise InputError(
                f"radar_fields takes MEANING=FIELD for {', '.join(NAMES)}, not {wrong[0]!r}"
            )
        return {meaning: name.lower() for meaning, _, name in pairs}


class RadarTargets(NamedTuple):
    """Sorted by distance, so that nothing can depend on the order in which they came."""

    x: Array
    """m ahead."""
    y: Array
    """m to the left."""
    speed: Array
    """Radial, in m/s, with the sensor's own sign. NaN where it is not measured."""
    strength: Array
    """In the sensor's own unit. NaN where it is not measured."""


def read_targets(columns: Mapping[str, Array], options: RadarOptions) -> RadarTargets:
    count = len(next(iter(columns.values()), ()))
    if not count:
        return RadarTargets(*np.empty((4, 0)))
    with np.errstate(all="ignore"):
        found = _by_meaning(columns, options.named_fields())
        unknown = np.full(count, np.nan)
        if "x" in found and "y" in found:
            place = found["x"] + 1j * found["y"]
        elif "range" in found and "azimuth" in found:
            place = found["range"] * np.exp(1j * found["azimuth"])
        else:
            raise InputError(
                f"the radar needs x and y, or range and azimuth; it has {', '.join(columns)}"
            )
        along = found.get("vx", unknown) * place.real + found.get("vy", 0) * place.imag
        speed = found.get("speed", along / abs(place))
        speed = np.where(abs(speed) < FASTEST, speed, np.nan)
        strength = np.where(
            abs(found.get("strength", unknown)) < 1e9, found.get("strength", 0), np.nan
        )
        place = place * np.exp(1j * options.radar_yaw)
    order = np.lexsort((strength, speed, place.imag, abs(place)))
    kept = order[(abs(place[order]) > 0) & (abs(place[order]) < FARTHEST)]
    return RadarTargets(place.real[kept], place.imag[kept], speed[kept], strength[kept])


def _by_meaning(columns: Mapping[str, Array], named: Mapping[str, str]) -> dict[str, Array]:
    held = {name.lower(): values for name, values in columns.items()}
    if missing := set(named.values()) - held.keys() - {"none"}:
        raise InputError(f"the radar has no field {min(missing)}; it has {', '.join(columns)}")
    found = {}
    for meaning, guesses in NAMES.items():
        names = (
            [named[meaning]]
            if meaning in named
            else [n for n in guesses if n not in named.values()]
        )
        present = [held[name].astype(float) for name in names if name in held]
        if present:
            found[meaning] = next((v for v in present if np.isfinite(v).any()), present[0])
    return found


def read_target_list(path: Path, options: RadarOptions | None = None) -> RadarTargets:
    """Read a CSV with a row for each target. An empty cell is a value not measured."""
    options = options or RadarOptions()
    known = {name for names in (*NAMES.values(), options.named_fields().values()) for name in names}
    columns: dict[str, list[float]] = {}
    for count, row in enumerate(read_rows(path, {"x", "y"}.issubset, "x and y"), 1):
        check_count(count)
        for name in known & row.cells.keys():
            columns.setdefault(name, []).append(row.number(name) if row.cells[name] else np.nan)
    return read_targets({name: np.array(cells) for name, cells in columns.items()}, options)
