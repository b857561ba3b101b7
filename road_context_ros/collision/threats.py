"""Which road users will be in our path when we get there, and the braking that each would need."""

import math
from typing import NamedTuple

import numpy as np

from road_context_ros.collision.settings import CollisionSettings
from road_context_ros.core.results import CollisionLevel, Lane, ObjectClass, Vehicle, Vehicles
from road_context_ros.core.results.vehicles import FOOTPRINTS
from road_context_ros.core.types import Array

REACH, REACH_WITHOUT_PATH = 100.0, 70.0
"""Metres. With no lane and no yaw rate the road is taken as straight, which holds only so far."""
MIN_TURNING_SPEED = 1.0
MIN_OVERLAP = 0.3
"""Metres that a vehicle must reach into our path. Its box takes in mirrors and shadows."""
CROSSING_DOUBT, ACCELERATION_DOUBT = 0.5, 0.7
"""Standard deviations that are taken off a speed across, and off an acceleration."""
MAX_ENTRY = {
    ObjectClass.PERSON: (5.0, 4.5),
    ObjectClass.TWO_WHEELER: (7.0, 6.0),
}
MAX_CUT_IN = (1.2, 2.5)
"""The farthest, in m, and the fastest, in m/s, that one is believed to come into our path."""
ONCOMING_SPEED, ONCOMING_HORIZON = 3.0, 1.5
"""In a bend, oncoming traffic points at us until the last seconds."""
CRITICAL_REACTION_SHARE = 1 / 3
_TIMES = np.arange(0.05, 8, 0.05)


class Path(NamedTuple):
    """The line that the middle of our vehicle will follow, as a parabola in the base frame."""

    slope: float
    curvature: float
    reach: float

    @classmethod
    def ahead(cls, traffic: Vehicles, lane: Lane | None) -> "Path":
        """Parallel to the lane; without one, the arc that we are driving."""
        if lane and lane.valid:
            return cls(-math.tan(lane.heading), lane.curvature, REACH)
        if traffic.speed > MIN_TURNING_SPEED and math.isfinite(traffic.yaw_rate):
            return cls(0.0, traffic.yaw_rate / traffic.speed, REACH)
        return cls(0.0, 0.0, REACH_WITHOUT_PATH)

    def offset(self, vehicle: Vehicle) -> tuple[float, float]:
        """How far it is to the left of the path, and how fast that grows."""
        x, y, _ = vehicle.position
        drift = vehicle.velocity.y - (self.slope + self.curvature * x) * vehicle.velocity.x
        return y - self.slope * x - self.curvature * x * x / 2, drift


class Threat(NamedTuple):
    """A road user that is in our path, or will be."""

    vehicle: Vehicle
    distance: float
    required_deceleration: float = math.nan
    level: CollisionLevel = CollisionLevel.NONE


def assess(
    vehicle: Vehicle, traffic: Vehicles, path: Path, braking: float, settings: CollisionSettings
) -> Threat | None:
    """`braking` is our own deceleration, and zero where that is not known."""
    distance = vehicle.position.x - traffic.camera_position.x
    if not 0 < distance < path.reach:
        return None
    threat = Threat(vehicle, max(distance - settings.front, 0))
    offset, drift = path.offset(vehicle)
    width = min(vehicle.width, FOOTPRINTS[vehicle.object_class][0])
    limit = (settings.width + width) / 2 - MIN_OVERLAP * (vehicle.object_class not in MAX_ENTRY)
    farthest, fastest = MAX_ENTRY.get(vehicle.object_class, MAX_CUT_IN)
    inside = abs(offset) < limit
    entering = abs(offset) < limit + farthest and abs(drift) < fastest and drift * offset < 0
    if math.isnan(drift) or not (inside or entering):
        return threat if inside else None

    gaps = threat.distance + _gains(vehicle, traffic.speed, braking)
    arrival = float(_TIMES[np.argmax(gaps < 0)]) if gaps.min() < 0 else math.inf
    oncoming = vehicle.ground_velocity.x < -ONCOMING_SPEED
    drift = _beyond_doubt(drift, CROSSING_DOUBT, vehicle.velocity_covariance[2])
    horizon = min(settings.horizon, ONCOMING_HORIZON) if oncoming else settings.horizon
    meets = abs(offset + drift * min(arrival, horizon)) < limit
    if not meets or (not inside and (oncoming or arrival > horizon)):
        return threat if inside else None

    gaps -= settings.margin
    required = _deceleration(gaps, settings.reaction_time)
    level = CollisionLevel.NONE
    if arrival <= horizon and vehicle.closing_speed >= settings.min_closing_speed:
        at_once = _deceleration(gaps, CRITICAL_REACTION_SHARE * settings.reaction_time)
        if at_once >= settings.critical_deceleration:
            level = CollisionLevel.CRITICAL
        elif required >= settings.warning_deceleration:
            level = CollisionLevel.WARNING
    return threat._replace(required_deceleration=required, level=level)


def _gains(vehicle: Vehicle, speed: float, braking: float) -> Array:
    """The metres that it will have gained on us at each time, if both go on as they are."""
    acceleration = vehicle.acceleration
    if acceleration < 0:
        acceleration = _beyond_doubt(
            acceleration, ACCELERATION_DOUBT, vehicle.acceleration_variance
        )
    if not math.isnan(speed):
        return np.asarray(
            _travel(vehicle.ground_velocity.x, acceleration) - _travel(speed, -braking)
        )
    return np.asarray(_TIMES * (acceleration * _TIMES / 2 - vehicle.closing_speed))


def _travel(speed: float, acceleration: float) -> Array:
    """Braking ends in a stop, and never in reverse."""
    times = _TIMES.clip(max=-speed / acceleration) if speed * acceleration < 0 else _TIMES
    return np.asarray(times * (speed + acceleration * times / 2))


def _deceleration(gaps: Array, delay: float) -> float:
    """The least further braking, begun after `delay`, that keeps every gap open."""
    if (gaps[delay >= _TIMES] < 0).any():
        return math.inf
    return float((-2 * gaps / (_TIMES - delay).clip(1e-6) ** 2).max(initial=0))


def _beyond_doubt(value: float, stds: float, variance: float) -> float:
    """Soft thresholding."""
    return math.copysign(max(abs(value) - stds * math.sqrt(variance), 0), value)
