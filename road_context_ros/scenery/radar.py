"""Simulated radar scans of the three road types, through sensors of many makes."""

import numpy as np

from road_context_ros.core.results import Road
from road_context_ros.core.types import Array

Random = np.random.Generator
SPEEDS = {Road.HIGHWAY: (29, 5), Road.MAJOR: (19, 4.5), Road.CITY: (8, 4.5)}
"""The mean and spread of free-flowing speed, in m/s."""


def simulate_scan(road: Road, random: Random, *, ideal: bool = False) -> dict[str, Array]:
    """Columns x, y, vr and rcs. An `ideal` scan has flowing traffic and a plain sensor."""
    ego = SPEEDS[road][0] if ideal else abs(random.normal(*SPEEDS[road]))
    if not ideal and random.random() < 0.1:
        ego *= random.random()  # A queue, a junction or roadworks.
    reach, count = random.uniform(50, 200), int(np.exp(random.uniform(4 if ideal else 2.8, 6.5)))
    still = _roadside(road, reach, count, random)
    if not ideal and random.random() < 0.15:
        still = still[: random.integers(2, 12)]  # A sensor that reports only tracked objects.
    x, y, ground = np.vstack([still, _traffic(road, ego, reach, 1 + count // 100, random)]).T
    y = (
        y * random.choice([-1, 1])
        + random.normal(0, 0.0004 if road is Road.HIGHWAY else 0.002) * x**2 / 2
    )
    azimuth = np.arctan2(y, x) + random.normal(0, 0.006, len(x))
    distance = np.hypot(x, y)
    radial = (ground - ego) * np.cos(azimuth) + random.normal(0, 0.15, len(x))
    if not ideal:
        radial = _doppler_habits(radial, random)
    seen = abs(azimuth) < random.uniform(0.4, 1.1)
    columns = {
        "x": distance * np.cos(azimuth),
        "y": distance * np.sin(azimuth),
        "vr": radial,
        "rcs": random.normal(10.0 * (ground != 0), 6),
    }
    return {name: values[seen] for name, values in columns.items()}


def _doppler_habits(radial: Array, random: Random) -> Array:
    habit = random.random()
    if habit < 0.08:
        return np.full_like(radial, np.nan)
    if habit < 0.25:
        limit = random.uniform(4, 10)
        radial = (radial + limit) % (2 * limit) - limit
    return np.asarray(radial * random.choice([-1, 1]))


def _roadside(road: Road, reach: float, count: int, random: Random) -> Array:
    """Rows of x, y and ground speed, for things that stand still."""
    x = 2 + reach * random.random(count) ** (2.0 if road is Road.CITY else 1.4)
    left = random.random(count) < 0.5
    y = np.zeros(count)
    for side, sign in ((left, 1), (~left, -1)):
        if road is Road.HIGHWAY:
            edge, lined, depth = random.uniform(2.5, 10), random.uniform(0.4, 0.9), 12.0
        elif road is Road.MAJOR:
            edge, depth = random.uniform(2.5, 4) + 3 * (sign > 0), random.uniform(3, 12)
            lined = random.uniform(0.3, 0.8) if random.random() < 0.3 else 0.1
        else:
            edge, lined, depth = (
                random.uniform(1.8, 6) + 2 * (sign > 0),
                0.15,
                random.uniform(3, 10),
            )
        behind = random.exponential(depth, count) * (random.random(count) > lined)
        y[side] = sign * (edge + behind)[side]
    if road is Road.CITY:
        y = np.where(
            (x > random.uniform(25, 120)) & (random.random(count) < 0.3),
            y * random.random(count),
            y,
        )
    return np.column_stack([x, y, np.zeros(count)])


def _traffic(road: Road, ego: float, reach: float, returns: int, random: Random) -> Array:
    layouts: dict[Road, list[tuple[float, float]]] = {
        Road.HIGHWAY: [(0, 1), (3.6, 1), (-3.6, 1), (random.uniform(10, 20), -1)],
        Road.MAJOR: [(0, 1), (3.4, -1)],
        Road.CITY: [(0, 1), (3.2, -1), (-3.2, 1), (-5, 0.15)],
    }
    busy = random.uniform(0, 1 if road is Road.MAJOR else 2)
    vehicles = [
        (random.uniform(6, reach), y, direction * abs(random.normal(ego, 2.5)))
        for y, direction in layouts[road]
        for _ in range(random.poisson(busy))
    ]
    points = np.repeat(np.reshape(vehicles, (-1, 3)), returns, axis=0)
    return np.asarray(points + random.normal(0, [0.8, 0.4, 0], points.shape))
