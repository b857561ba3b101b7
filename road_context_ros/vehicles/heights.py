"""How tall each road user is, which turns its size in the image into metres.

Where a box meets the road gives its height, but only as well as the horizon is known. So that
evidence is gathered over seconds in a histogram filter, against the usual heights of its class,
and the other objects in view correct the horizon (after Hoiem, Efros and Hebert, 2006).
"""

import numpy as np

from road_context_ros.camera.detector import FOUR_WHEELED
from road_context_ros.camera.projection import Camera
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.types import Array
from road_context_ros.vehicles.tracking import MAX_TRACKS, Matches
from road_context_ros.vehicles.views import Views

# Each class is a mixture of (share, metres, relative spread), such as adults and children.
USUAL_HEIGHTS = {
    ObjectClass.UNKNOWN: ((1.0, 1.5, 0.6),),
    ObjectClass.CAR: ((0.7, 1.56, 0.07), (0.2, 1.85, 0.18), (0.1, 1.35, 0.08)),
    ObjectClass.TRUCK: ((0.5, 2.1, 0.18), (0.5, 3.3, 0.18)),
    ObjectClass.BUS: ((0.8, 3.1, 0.12), (0.2, 2.3, 0.18)),
    ObjectClass.TWO_WHEELER: ((1.0, 1.3, 0.22),),
    ObjectClass.PERSON: ((0.85, 1.68, 0.07), (0.15, 1.35, 0.22)),
}
HORIZON_STD, SLOPE_STD, CAMBER_STD = 0.02, 0.008, 0.03
"""Radians: of the camera's pitch, and of the road under one object, along and across."""
LANE_SHARE = 0.25
"""What is left of the first two, where both of the lane's lines show the road's plane."""
CAMERA_HEIGHT_STD, GUESSED_CAMERA_HEIGHT_STD = 0.04, 0.2
"""Relative. Kerbs and loose boxes blur even a measured height."""
MEMORY, INDEPENDENT_AFTER = 3.0, 3.0
"""Seconds for which evidence lasts, and after which a view's errors are new ones."""
DEGREES_OF_FREEDOM = 4
OVERHANG, OVERHANG_ASKEW = 0.3, 0.8
"""Metres that a vehicle's near side is before its outline, and more for each radian aside."""

_LOG_HEIGHTS = np.linspace(np.log(0.4), np.log(5.0), 72)


def _prior(kind: ObjectClass) -> Array:
    parts = USUAL_HEIGHTS.get(kind, USUAL_HEIGHTS[ObjectClass.UNKNOWN])
    share, height, spread = np.array(parts).T[..., np.newaxis]
    density = share / spread * np.exp(-(((_LOG_HEIGHTS - np.log(height)) / spread) ** 2) / 2)
    return np.asarray(density.sum(axis=0) / density.sum())


def _moments(weights: Array) -> tuple[Array, Array]:
    """The geometric mean height of each row, and its relative variance."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    mean = weights @ _LOG_HEIGHTS
    return np.exp(mean), weights @ _LOG_HEIGHTS**2 - mean**2


_PRIORS = np.array([_prior(kind) for kind in ObjectClass])
_USUAL, _USUAL_VARIANCE = _moments(_PRIORS)
_HAS_OVERHANG = np.isin(list(ObjectClass), FOUR_WHEELED)


def depths_of(heights: Array, classes: Array, views: Views, camera: Camera) -> Array:
    """Metres to each near side. For a box that is cut above or below, the most that it can be."""
    depths = heights / views.height
    by_road = camera.height / views.drop.clip(1e-3)
    depths = np.where(views.cut_height, np.minimum(depths, by_road), depths)
    overhang = _HAS_OVERHANG[classes] * (
        OVERHANG + OVERHANG_ASKEW * abs(views.bearing).clip(0, 0.7)
    )
    return np.asarray(np.maximum(depths - overhang, depths / 2))


class HeightFilter:
    def __init__(self) -> None:
        self._log_likelihood = np.zeros((MAX_TRACKS, len(_LOG_HEIGHTS)))
        self._watched = np.zeros(MAX_TRACKS)

    def step(
        self, tracks: Matches, views: Views, camera: Camera, elapsed: float, in_lane: bool
    ) -> tuple[Array, Array]:
        """Each track's height in metres, and its relative variance."""
        slots, whole = tracks.slots, ~views.cut_height
        self._log_likelihood[slots[tracks.new]] = self._watched[slots[tracks.new]] = 0
        drop_by_height = camera.height * views.height
        usual_drop = drop_by_height / _USUAL[tracks.classes]
        height_std = GUESSED_CAMERA_HEIGHT_STD if camera.approximate else CAMERA_HEIGHT_STD
        share = LANE_SHARE if in_lane else 1
        variance = (
            (share * SLOPE_STD) ** 2
            + (CAMBER_STD * views.bearing) ** 2
            + (height_std * usual_drop) ** 2
        )

        # The horizon's error, as all the other objects tell it.
        weights = whole / (variance + _USUAL_VARIANCE[tracks.classes] * usual_drop**2)
        votes = weights * (views.drop - usual_drop)
        precision = (share * HORIZON_STD) ** -2 + weights.sum() - weights
        drop = views.drop - (votes.sum() - votes) / precision

        errors = drop[:, np.newaxis] - np.outer(drop_by_height, np.exp(-_LOG_HEIGHTS))
        scale = DEGREES_OF_FREEDOM * (variance + 1 / precision)[:, np.newaxis]
        student = -(DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(errors**2 / scale)
        watched = self._watched[slots] = (self._watched[slots] + whole * elapsed).clip(max=MEMORY)
        gain = (whole * elapsed / watched.clip(elapsed))[:, np.newaxis]
        self._log_likelihood[slots] += gain * (student - self._log_likelihood[slots])
        evidence = self._log_likelihood[slots] * (1 + watched / INDEPENDENT_AFTER)[:, np.newaxis]
        return _moments(_PRIORS[tracks.classes] * np.exp(evidence))
