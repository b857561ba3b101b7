"""Which road users will be in our path when we get there, and the braking that each would need."""

import math
from typing import NamedTuple

import numpy as np

from road_context_ros.collision.settings import CollisionSettings
from road_context_ros.core.results import CollisionLevel, Lane, ObjectClass, Vehicle, Vehicles
from road_context_ros.core.results.vehicles import FOOTPRINTS
from road_context_ros.core.types import Array

MAX_DISTANCE = 100.0
MAX_LANE_HEADING = 0.25
"""Radians. We do not follow a lane that lies further askew."""
MIN_TURNING_SPEED = 1.0
LANE_DOUBT, YAW_RATE_DOUBT = 0.3, 0.1
"""The share of a bend's swing to the side that may be wrong."""
MIN_OVERLAP, MIN_ENTRY = 0.3, 0.3
"""Metres that a vehicle must reach into our path, and that whatever enters it must reach more."""
CROSSING_DOUBT, BRAKING_DOUBT, SLOWING_DOUBT = 0.25, 0.7, 0.1
"""Standard deviations taken off a speed across, and off a closing speed's rise and fall."""
VULNERABLE = {ObjectClass.PERSON: (5.0, 3.3), ObjectClass.TWO_WHEELER: (7.0, 6.0)}
MAX_CUT_IN = (1.0, 2.5)
"""The farthest, in m, and the fastest, in m/s, that each is believed to come into our path."""
ONCOMING_SPEED, ONCOMING_HORIZON = 3.0, 1.5
"""In a bend, oncoming traffic points at us until the last seconds."""
SCALE_DOUBT = 0.2
"""A wrong size makes what stands still seem to move, by this share of our speed."""
STEADY_HORIZON_SHARE = 1.2
"""An acceleration is too unsure to bring what is further off than this within the horizon."""
MAX_HEAD_ON_DRIFT = 0.3
CRITICAL_REACTION_SHARE = 1 / 3
_TIMES = np.concatenate([np.arange(0.05, 6, 0.05), np.geomspace(6, 60, 30)])


class Path(NamedTuple):
    """The line that the middle of our vehicle will follow, as a parabola in the base frame."""

    slope: float
    curvature: float
    doubt: float

    @classmethod
    def ahead(cls, traffic: Vehicles, lane: Lane | None) -> "Path":
        """Parallel to the lane; without one, the arc that we are driving."""
        if lane and lane.valid and abs(lane.heading) < MAX_LANE_HEADING:
            return cls(-math.tan(lane.heading), lane.curvature, LANE_DOUBT)
        if traffic.speed > MIN_TURNING_SPEED and math.isfinite(traffic.yaw_rate):
            return cls(0.0, traffic.yaw_rate / traffic.speed, YAW_RATE_DOUBT)
        return cls(0.0, 0.0, 0.0)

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
    head_on: bool = False
    """It is straight before us, so no forecast of its motion or of the road is needed."""


def assess(
    vehicle: Vehicle, traffic: Vehicles, path: Path, braking: float, settings: CollisionSettings
) -> Threat | None:
    """`braking` is our own deceleration, and zero where that is not known."""
    distance = vehicle.position.x - traffic.camera_position.x
    if not 0 < distance < MAX_DISTANCE:
        return None
    threat = Threat(vehicle, max(distance - settings.front, 0))
    offset, drift = path.offset(vehicle)
    kind = vehicle.object_class
    limit = (settings.width + min(vehicle.width, FOOTPRINTS[kind][0])) / 2
    limit -= path.doubt * abs(vehicle.position.y - offset) + MIN_OVERLAP * (kind not in VULNERABLE)
    farthest, fastest = VULNERABLE.get(kind, MAX_CUT_IN)
    inside = abs(offset) < limit
    entering = abs(offset) < limit + farthest and abs(drift) < fastest and drift * offset < 0
    if math.isnan(drift) or not (inside or entering):
        return threat if inside else None

    gaps = threat.distance + _gains(vehicle, traffic.speed, braking)
    arrival = float(_TIMES[np.argmax(gaps < 0)]) if gaps.min() < 0 else math.inf
    oncoming = (
        kind is not ObjectClass.PERSON
        and vehicle.ground_velocity.x < -ONCOMING_SPEED - SCALE_DOUBT * traffic.speed
    )
    drift = _beyond_doubt(drift, CROSSING_DOUBT, vehicle.velocity_covariance[2])
    horizon = min(settings.horizon, ONCOMING_HORIZON) if oncoming else settings.horizon
    meets = abs(offset + drift * min(arrival, horizon)) < limit - MIN_ENTRY * (not inside)
    if not meets or (not inside and (oncoming or arrival > horizon)):
        return threat if inside else None

    gaps -= settings.margin
    required = _deceleration(gaps, settings.reaction_time)
    level = CollisionLevel.NONE
    fast = max(settings.min_closing_speed, threat.distance / (STEADY_HORIZON_SHARE * horizon))
    if arrival <= horizon and vehicle.closing_speed >= fast:
        at_once = _deceleration(gaps, CRITICAL_REACTION_SHARE * settings.reaction_time)
        if at_once >= settings.critical_deceleration:
            level = CollisionLevel.CRITICAL
        elif required >= settings.warning_deceleration:
            level = CollisionLevel.WARNING
    head_on = inside and abs(vehicle.position.y) < limit and abs(drift) < MAX_HEAD_ON_DRIFT
    return Threat(vehicle, threat.distance, required, level, head_on)


def _gains(vehicle: Vehicle, speed: float, braking: float) -> Array:
    """The metres that it will have gained on us at each time, if both go on as they are."""
    doubt = BRAKING_DOUBT if vehicle.acceleration < 0 else SLOWING_DOUBT
    acceleration = _beyond_doubt(vehicle.acceleration, doubt, vehicle.acceleration_variance)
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
