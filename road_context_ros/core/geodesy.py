"""Positions as metres from the Earth's centre, where no pole or date line is special."""

import numpy as np

from road_context_ros.core.types import Array

RADIUS = 6_371_000.0
"""A sphere's lengths are within 0.6% of WGS 84's."""


def is_position(latitude: float, longitude: float) -> bool:
    """Some receivers with no fix give zeros, which are far out at sea."""
    return abs(latitude) <= 90 and abs(longitude) <= 360 and bool(latitude or longitude)


def to_space(degrees: Array) -> Array:
    """From Nx2 latitudes and longitudes to Nx3 metres."""
    latitude, longitude = np.radians(degrees).T
    around = np.cos(latitude) * np.array([np.cos(longitude), np.sin(longitude)])
    return np.asarray(RADIUS * np.column_stack([*around, np.sin(latitude)]))


def to_degrees(points: Array) -> Array:
    x, y, z = points.T
    return np.asarray(np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).T)


def east_north(origin: Array) -> Array:
    """The 3x2 matrix that turns an offset from `origin` into metres east and north."""
    longitude = np.arctan2(origin[1], origin[0])
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    return np.column_stack([east, np.cross(origin / np.linalg.norm(origin), east)])
