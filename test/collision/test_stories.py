"""Simulated stories, modelled on Euro NCAP's car-to-car and pedestrian cases."""

import math

import pytest

from road_context_ros.api import RoadContext
from road_context_ros.core.results import CollisionLevel
from road_context_ros.scenery.traffic import Actor, Traffic

SENSORS = {"camera": {}, "odometry": {"odometry": True}, "all": {"odometry": True, "radar": True}}
pytestmark = pytest.mark.parametrize(
    ("rate", "sensors"), [(10, "camera"), (30, "camera"), (10, "odometry"), (30, "all")]
)

# The traffic, the time of the impact, and the seconds that must be left at the first warning.
DANGERS = {
    "stopped car at 20 km/h": (Traffic(Actor(speed=5.6), [Actor(22.4)]), 4, 2),
    "stopped car at 50 km/h, half in our path": (Traffic(Actor(speed=14), [Actor(56, 0.9)]), 4, 2),
    "stopped car at 80 km/h": (Traffic(Actor(speed=22), [Actor(88)]), 4, 2),
    "slower car": (Traffic(Actor(speed=19.6), [Actor(56, speed=5.6)]), 4, 2),
    "lead brakes hard": (
        Traffic(Actor(speed=14), [Actor(12, speed=14, braking=6, start=1)]),
        3,
        0.8,
    ),
    "cut-in": (
        Traffic(Actor(speed=20), [Actor(32, 3.5, 12, crossing=-1.4, until_y=0, start=0.5)]),
        4,
        1.5,
    ),
    "adult walks in": (
        Traffic(Actor(speed=11), [Actor(38.5, -4.9, 0, "person", crossing=1.4)]),
        3.5,
        1.7,
    ),
    "adult runs in": (
        Traffic(Actor(speed=11), [Actor(38.5, 7.7, 0, "person", crossing=-2.2)]),
        3.5,
        1.5,
    ),
    "child walks in": (
        Traffic(Actor(speed=8), [Actor(28, -4.9, 0, "child", crossing=1.4)]),
        3.5,
        1.5,
    ),
    "adult walks ahead": (Traffic(Actor(speed=15.4), [Actor(56, -0.45, 1.4, "person")]), 4, 1.7),
}
HARMLESS = {
    "parked cars": Traffic(Actor(speed=12), [Actor(x, -2.4) for x in (15, 27, 39, 51)]),
    "oncoming in a left bend": Traffic(Actor(speed=15), [Actor(110, 3.5, -15)], 1 / 250),
    "oncoming in a right bend": Traffic(Actor(speed=15), [Actor(110, 3.5, -15)], -1 / 250),
    "slowing for a queue": Traffic(Actor(speed=8, braking=1.2), [Actor(33)]),
    "following": Traffic(Actor(speed=25), [Actor(15, speed=25)]),
    "adult waits at the kerb": Traffic(Actor(speed=11), [Actor(40, -2.3, 0, "person")]),
    "adult has crossed in time": Traffic(
        Actor(speed=8), [Actor(36, -2, 0, "person", crossing=1.4)]
    ),
}


def drive(traffic, duration, rate, sensors):
    context = RoadContext("collision", {"camera_height": 1.4, "vehicles.detector": "topic"})
    samples = traffic.samples(duration, rate, **SENSORS[sensors])
    return [result for sample in samples for result in context.feed(sample)]


@pytest.mark.parametrize("story", DANGERS)
def test_a_danger_is_warned_of_in_time_and_until_the_end(story, rate, sensors):
    traffic, impact, needed = DANGERS[story]
    results = drive(traffic, impact - 0.4, rate, sensors)
    first = next((result.stamp / 1e9 for result in results if result.level), math.inf)
    assert impact - first >= needed
    assert results[-1].level is CollisionLevel.CRITICAL


@pytest.mark.parametrize("story", HARMLESS)
def test_harmless_traffic_is_not_warned_of(story, rate, sensors):
    duration = 7 if "queue" in story else 4.5
    assert not any(result.level for result in drive(HARMLESS[story], duration, rate, sensors))


def test_braking_for_a_queue_from_afar_is_known_only_from_odometry(rate, sensors):
    """Boxes show our slowing only within some 30 m, which from 58 km/h is after the warning."""
    results = drive(Traffic(Actor(speed=16, braking=2), [Actor(71)]), 7, rate, sensors)
    most = CollisionLevel.WARNING if sensors == "camera" else CollisionLevel.NONE
    assert max(result.level for result in results) <= most
    assert not results[-1].level
