"""The filters' estimates as the fields of Vehicle, in the base frame."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from road_context_ros.camera.projection import Camera
from road_context_ros.core.results import Point
from road_context_ros.core.results.vehicles import FOOTPRINTS
from road_context_ros.core.types import Array
from road_context_ros.vehicles.motion import AX, VX, WIDTH, EgoMotion, Estimates, X
from road_context_ros.vehicles.tracking import Matches
from road_context_ros.vehicles.views import rotation

MIN_SPEED_AGE = 0.25
MAX_SPEED_STD, MAX_SPEED_SHARE, MAX_DEPTH_SHARE = 3.0, 0.2, 0.07
"""A speed is given once its doubt is under this many m/s, this share of it, or of the depth."""
FAST, FAST_STD, FAST_AGE = 35.0, 2.5, 1.0
"""A higher speed needs more proof: a false box that leaps is likelier."""
POSITION, VELOCITY = slice(0, 2), slice(2, 4)


def vehicle_fields(
    estimates: Estimates, tracks: Matches, camera: Camera, ego: EgoMotion | None
) -> Iterator[dict[str, Any]]:
    states, covariances, turn = estimates.states, estimates.covariances, rotation(camera.yaw)
    allowed = np.maximum(MAX_SPEED_SHARE * abs(states[:, VX]), MAX_DEPTH_SHARE * states[:, X])
    settled = covariances[:, VX, VX] < np.maximum(allowed, MAX_SPEED_STD) ** 2
    sure = (covariances[:, VX, VX] < FAST_STD**2) & ((tracks.ages >= FAST_AGE) | estimates.by_radar)
    settled &= sure | (abs(states[:, VX]) < FAST)
    known = np.where(settled & (tracks.ages >= MIN_SPEED_AGE), 1, np.nan)
    rates = estimates.rates * known[:, np.newaxis]
    over_ground = states[:, VELOCITY] * known[:, np.newaxis] + (ego[:2] if ego else np.nan)
    columns = {
        "position": states[:, POSITION] @ turn.T + (camera.x, camera.y),
        "covariance": _covariance(estimates, POSITION, turn),
        "velocity": rates @ turn.T,
        "velocity_covariance": _covariance(estimates, VELOCITY, turn) * known[:, np.newaxis],
        "ground_velocity": over_ground @ turn.T,
        "closing_speed": -rates[:, 0],
        "acceleration": states[:, AX] * known,
        "acceleration_variance": covariances[:, AX, AX] * known,
        "width": states[:, WIDTH],
        "height": estimates.heights,
        "radar": estimates.by_radar,
    }
    along = math.cos(camera.yaw) ** 2
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    for row, depth, kind in zip(rows, states[:, X].tolist(), tracks.classes.tolist(), strict=True):
        fields = dict(zip(columns, row, strict=True))
        closing, (length, width) = fields["closing_speed"], FOOTPRINTS[kind]
        yield fields | {
            "position": Point(*fields["position"]),
            "covariance": tuple(fields["covariance"]),
            "velocity": Point(*fields["velocity"]),
            "velocity_covariance": tuple(fields["velocity_covariance"]),
            "ground_velocity": Point(*fields["ground_velocity"]),
            "time_to_collision": math.inf if closing <= 0 else depth / closing,
            "length": along * length + (1 - along) * width,
            "facing": camera.yaw,
        }


def _covariance(estimates: Estimates, part: slice, turn: Array) -> Array:
    """Nx3: xx, xy and yy, with the doubt about the object's size added to the filter's own."""
    by_scale = estimates.states[:, part] * np.sqrt(estimates.scale_variances)[:, np.newaxis]
    whole = (
        estimates.covariances[:, part, part] + by_scale[..., np.newaxis] * by_scale[:, np.newaxis]
    )
    return np.asarray((turn @ whole @ turn.T).reshape(-1, 4)[:, [0, 1, 3]])
