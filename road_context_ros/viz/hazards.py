"""Which road users are in our way, and how urgently."""

import math

from road_context_ros.core.results import Alert, Lane, Vehicle, Vehicles
from road_context_ros.lane.geometry import LaneGeometry

PATH_HALF_WIDTH = 1.4
"""Metres from our path to the middle of something that is in it."""
REACH_IN_LANE, REACH_WITHOUT_LANE = 100.0, 40.0
"""Metres. A road with no lane to see is taken as straight, which holds only so far."""
TIMES_TO_COLLISION = ((1.5, Alert.CRITICAL), (3.0, Alert.WARNING))
MIN_CLOSING_SPEED = 1.0
"""Metres a second. In a queue, a slower approach is the driver's intent or the box's jitter."""


def leader(traffic: Vehicles | None, lane: Lane | None) -> Vehicle | None:
    """The nearest road user in our path, which runs parallel to the lane."""
    path, reach = LaneGeometry(0, 0, 0, math.nan), REACH_WITHOUT_LANE
    if lane and lane.valid:
        path, reach = LaneGeometry(0, lane.heading, lane.curvature, math.nan), REACH_IN_LANE
    in_path = (
        vehicle
        for vehicle in (traffic.vehicles if traffic else ())
        if vehicle.position.x < reach
        and abs(vehicle.position.y - path.centre(vehicle.position.x)) < PATH_HALF_WIDTH
    )
    return min(in_path, key=lambda vehicle: vehicle.position.x, default=None)


def urgency(ahead: Vehicle | None) -> Alert:
    if ahead is None or not ahead.closing_speed >= MIN_CLOSING_SPEED:
        return Alert.NONE
    levels = (alert for limit, alert in TIMES_TO_COLLISION if ahead.time_to_collision < limit)
    return next(levels, Alert.NONE)
