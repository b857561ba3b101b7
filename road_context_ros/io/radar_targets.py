"""Targets from a scan's columns, whatever its driver calls them."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.mounting import Mounting
from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.core.types import Array
from road_context_ros.io.messages.radar import check_count
from road_context_ros.io.tables import Row, read_rows

# For each meaning, the names that drivers use, the best first.
NAMES = {
    "x": ("x",),
    "y": ("y",),
    "range": ("range",),
    "azimuth": ("azimuth",),
    "azimuth_deg": ("azimuth_deg",),
    "speed": (
        "vr",
        "range_rate",
        "radial_speed",
        "doppler_velocity",
        "v_doppler_mps",
        "velocity",
        "doppler",
        "radial_velocity",
        "v",
    ),
    "vx": ("vx",),
    "vy": ("vy",),
    "strength": ("rcs", "amplitude", "power", "snr", "snr_db", "intensity", "mag"),
}
UNITS = {
    **dict.fromkeys(("", "m", "metres", "meters", "m/s", "mps", "rad", "radians"), 1.0),
    **dict.fromkeys(("deg", "degrees", "°"), math.pi / 180),
    **dict.fromkeys(("km/h", "kmh", "kph"), 1 / 3.6),
    "cm": 0.01,
    "mm": 0.001,
    "km": 1000.0,
    "mph": 0.44704,
}
"""From a target list's units to metres, seconds and radians."""
UNIT_SUFFIX = re.compile(f"_(m_s|km_h|dbsm|db|{'|'.join(filter(str.isalpha, UNITS))})$")
MAX_RADIANS = 6.3
MAX_RANGE, MAX_SPEED = 1000.0, 200.0
"""In m and m/s. Drivers mark an empty slot with far larger values."""


@dataclass(frozen=True, kw_only=True)
class RadarOptions(Parameters):
    """The radar, as every task and command knows it."""

    radar_fields: str = parameter(
        "", "The radar's fields, where a guess is wrong: speed=intensity,strength=none."
    )
    radar_yaw: float = parameter(
        0.0,
        "From straight ahead to the radar's x axis, in rad, left positive.",
        limits=(-3.15, 3.15),
    )
    radar_x: float = parameter(
        0.0,
        "Metres that the radar is ahead of the base frame. Unset: the camera's.",
        limits=(-30, 30),
    )
    radar_y: float = parameter(
        0.0,
        "Metres that the radar is left of the base frame. Unset: the camera's.",
        limits=(-10, 10),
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

    @property
    def lacks_speed(self) -> bool:
        """The radar gives no Doppler, or gives it in a field that is not known."""
        return len(self.x) > 0 and not np.isfinite(self.speed).any()


def read_targets(
    columns: Mapping[str, Array], options: RadarOptions, mounting: Mounting | None = None
) -> RadarTargets:
    """Around the radar, on the base frame's axes. A scan's `mounting` has `radar_yaw` in it."""
    mounting = mounting or Mounting(yaw=options.radar_yaw)
    count = len(next(iter(columns.values()), ()))
    if not count:
        return RadarTargets(*np.empty((4, 0)))
    with np.errstate(all="ignore"):
        found = _by_meaning(columns, options.named_fields())
        unknown = np.full(count, np.nan)
        if "azimuth_deg" in found:
            found["azimuth"] = np.radians(found["azimuth_deg"])
        if "x" in found and "y" in found:
            place = found["x"] + 1j * found["y"]
        elif "range" in found and "azimuth" in found:
            if ((abs(found["azimuth"]) > MAX_RADIANS) & (abs(found["azimuth"]) < 360)).any():
                raise InputError(
                    "the radar's azimuth is not in radians; for degrees, set radar_fields to "
                    "azimuth_deg=azimuth"
                )
            place = found["range"] * np.exp(1j * found["azimuth"])
        else:
            raise InputError(
                f"the radar needs x and y, or range and azimuth; it has {', '.join(columns)}"
            )
        along = found.get("vx", unknown) * place.real + found.get("vy", 0) * place.imag
        speed = found.get("speed", along / abs(place))
        speed = np.where(abs(speed) < MAX_SPEED, speed, np.nan)
        strength = np.where(
            abs(found.get("strength", unknown)) < 1e9, found.get("strength", 0), np.nan
        )
        upside_down = np.cos(mounting.roll) < 0
        place = (place.conj() if upside_down else place) * np.exp(1j * mounting.yaw)
    order = np.lexsort((strength, speed, place.imag, abs(place)))
    kept = order[(abs(place[order]) > 0) & (abs(place[order]) < MAX_RANGE)]
    return RadarTargets(place.real[kept], place.imag[kept], speed[kept], strength[kept])


def _by_meaning(columns: Mapping[str, Array], named: Mapping[str, str]) -> dict[str, Array]:
    held = {name.lower(): values for name, values in columns.items()}
    if missing := set(named.values()) - held.keys() - {"none"}:
        raise InputError(f"the radar has no field {min(missing)}; it has {', '.join(columns)}")
    found = {}
    for meaning in NAMES:
        present = [held[n].astype(float) for n in _field_names(meaning, named) if n in held]
        if present:
            found[meaning] = next((v for v in present if np.isfinite(v).any()), present[0])
    return found


def _field_names(meaning: str, named: Mapping[str, str]) -> list[str]:
    """The user's name for the field, or else our guesses that the user has not taken."""
    if meaning in named:
        return [named[meaning]]
    return [name for name in NAMES[meaning] if name not in named.values()]


def read_target_list(path: Path, options: RadarOptions | None = None) -> RadarTargets:
    """Read a CSV with a row for each target. An empty cell is a value not measured."""
    options = options or RadarOptions()
    named = options.named_fields()
    meanings = {name: meaning for meaning in NAMES for name in _field_names(meaning, named)}

    def field_of(column: str) -> str:
        """A column's name may end in its unit."""
        return column if column in meanings else UNIT_SUFFIX.sub("", column)

    def is_header(names: list[str]) -> bool:
        held = {meanings.get(field_of(name)) for name in names}
        return held >= {"x", "y"} or ("range" in held and bool(held & {"azimuth", "azimuth_deg"}))

    columns: dict[str, list[float]] = {}
    scales: dict[str, float] = {}
    for count, row in enumerate(read_rows(path, is_header, "x and y, or range and azimuth"), 1):
        check_count(count)
        scales = scales or {
            column: _scale(row, column, field_of(column), meanings[field_of(column)])
            for column in row.cells
            if field_of(column) in meanings
        }
        for column, scale in scales.items():
            value = row.number(column) if row.cells[column] else np.nan
            columns.setdefault(column, []).append(value * scale)
    with error_context(path):
        return read_targets({field_of(c): np.array(v) for c, v in columns.items()}, options)


def _scale(row: Row, column: str, field: str, meaning: str) -> float:
    if meaning in ("strength", "azimuth_deg"):
        return 1.0
    unit = row.units.get(column, "").strip("-") or column.removeprefix(field)[1:].replace("_", "/")
    if unit.lower() not in UNITS:
        raise row.error(
            f"the unit {unit!r} of {field} is not one of {', '.join(filter(None, UNITS))}"
        )
    return UNITS[unit.lower()]
