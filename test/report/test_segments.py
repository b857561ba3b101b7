"""Drives along made-up streets, given in metres east and north of a corner."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from road_context_ros.core.geodesy import east_north, to_degrees, to_space
from road_context_ros.core.results import Level, NarrowingLevel
from road_context_ros.core.status import Status
from road_context_ros.report.routes import Route
from road_context_ros.report.segments import clear_first, find_segments
from road_context_ros.viz.trail import Trail

SAPPORO, DAY = (43.06, 141.35), 86_400


def degrees(metres, corner=SAPPORO):
    origin = to_space(np.array([corner]))[0]
    return to_degrees(origin + np.array(metres, float) @ east_north(origin).T)


def drive(day, start, end, levels, corner=SAPPORO, error=0.0):
    """A result every 2 m, through each of `levels` for an equal share of the way."""
    count = round(math.dist(start, end) / 2)
    way = np.linspace(start, end, count) + np.random.default_rng(day).normal(0, error, 2)
    said = np.array(levels)[np.arange(count) * len(levels) // count]
    times = day * DAY + np.arange(count) / 5
    return Route(f"day {day}", times, said, 9.0 - 2 * said, degrees(way, corner))


def test_east_and_north_are_those_of_the_compass():
    (east, north) = degrees([(1000, 0), (0, 1000)]) - SAPPORO
    assert east == pytest.approx([0, 1 / (111.195 * math.cos(math.radians(43.06)))], abs=1e-5)
    assert north == pytest.approx([1 / 111.195, 0], abs=1e-5)


def test_a_return_drive_gives_each_stretch_its_trend_and_the_worst_is_cleared_first():
    out, back = drive(0, (0, 0), (800, 0), [1, 3, 3, 2]), drive(1, (800, 6), (0, 6), [3, 3, 1, 1])
    segments = find_segments([back, out])
    stories = [(s.latest.level, s.trend, round(s.length, -2)) for s in segments]
    assert stories == [
        (1, "steady", 200),
        (1, "better", 200),
        (3, "steady", 200),
        (3, "worse", 200),
    ]
    assert [s.trend for s in clear_first(segments)] == ["worse", "steady"]
    assert clear_first(segments)[0].latest.free_width == 3


def test_a_crossing_street_and_a_parallel_one_are_other_roads():
    streets = [((0, 0), (400, 0)), ((200, -200), (200, 200)), ((0, 40), (400, 40))]
    segments = find_segments(drive(day, *ends, [2]) for day, ends in enumerate(streets))
    assert [(s.latest.drive, s.trend) for s in segments] == [
        (f"day {day}", "seen once") for day in (2, 1, 0)
    ]


def test_a_gap_in_the_fixes_is_not_drawn_and_a_standing_vehicle_draws_nothing():
    whole = drive(0, (0, 0), (900, 0), [2])
    kept = np.r_[:150, 300:450]
    parts = find_segments([Route(whole.drive, *(column[kept] for column in whole[1:]))])
    assert [round(part.length, -2) for part in parts] == [300, 300]
    assert not find_segments([drive(0, (0, 0), (6, 0), [3])])


@settings(max_examples=25)
@given(
    corner=st.sampled_from([SAPPORO, (65.0, 179.999), (-89.999, 10.0), (0.001, -0.001)]),
    angle=st.floats(0, 2 * math.pi),
    levels=st.lists(st.integers(1, 3), min_size=1, max_size=4),
)
def test_a_road_driven_again_is_mapped_once_with_its_newest_level(corner, angle, levels):
    ends = (0, 0), (300 * math.cos(angle), 300 * math.sin(angle))
    drives = [
        drive(day, *ends[:: (-1) ** day], [level], corner, error=2)
        for day, level in enumerate(levels)
    ]
    segments = find_segments(drives)
    assert 280 <= sum(segment.length for segment in segments) <= 320
    longest = max(segments, key=lambda segment: segment.length)
    assert [visit.level for visit in longest.visits] == levels[::-1]


def test_the_trail_lies_behind_the_vehicle_and_shows_a_left_turn_on_its_left():
    trail = Trail()
    way = [(0, north) for north in range(0, 100, 10)] + [(-west, 90) for west in (10, 20, 30)]
    for index, (latitude, longitude) in enumerate([*degrees(way), (math.nan, math.nan)]):
        trail.add(
            NarrowingLevel(
                stamp=index,
                level=Level(1 + index // 10),
                status=Status.OK,
                confidence=1,
                probabilities=(),
                cue_names=(),
                cue_confidences=(),
                latitude=latitude,
                longitude=longitude,
            )
        )
    ends = {level: np.round(places)[[0, -1]].tolist() for level, places in trail.stretches()}
    assert ends == {1: [[-30, 90], [-20, 0]], 2: [[-20, 0], [0, 0]]}
