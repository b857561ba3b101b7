"""Stories told to the follower, as the lines that a camera would see."""

import math

import numpy as np
import pytest

from road_context_ros.core.results import Side
from road_context_ros.lane.following import LaneFollower
from road_context_ros.lane.geometry import LaneGeometry, arc

AHEAD = np.geomspace(4, 40, 16)
WIDTH = 3.6


def edges(left=None, right=None):
    named = {Side.LEFT: left, Side.RIGHT: right}
    return {s: np.column_stack([AHEAD, y + 0 * AHEAD]) for s, y in named.items() if y is not None}


def drive(place, seconds, rate):
    """For each instant: its time, the lane change and the sides warned of."""
    follower, random = LaneFollower(0.2), np.random.default_rng(0)
    for time in np.arange(0, seconds, 1 / rate):
        offset = (place(time) + random.normal(0, 0.02) + WIDTH / 2) % WIDTH - WIDTH / 2
        stamp = round(time * 1e9)
        follower.step(stamp, edges(WIDTH / 2 - offset, -WIDTH / 2 - offset))
        warned = [side for side in (Side.LEFT, Side.RIGHT) if follower.is_leaving(side, 1.8, 0.7)]
        yield time, follower.lane_change(stamp), warned


@pytest.mark.parametrize("rate", [5, 15, 30])
@pytest.mark.parametrize(("sign", "side"), [(1, Side.LEFT), (-1, Side.RIGHT)])
def test_a_lane_change_is_warned_of_before_the_line_and_told_once(rate, sign, side):
    story = list(drive(lambda t: sign * np.clip(0.6 * (t - 2), 0, WIDTH), 11, rate))
    warnings = [(time, warned) for time, _, warned in story if warned]
    assert 2.7 < warnings[0][0] < 3.5  # A wheel reaches the line at 3.5 s.
    assert warnings[-1][0] < 5.3
    assert {tuple(warned) for _, warned in warnings} == {(side,)}
    changes = [(time, change) for time, change, _ in story if change]
    assert {change for _, change in changes} == {side}
    assert 5 < changes[0][0] < 6
    assert changes[-1][0] - changes[0][0] <= 1


def test_weaving_inside_the_lane_raises_nothing():
    story = drive(lambda t: 0.4 * math.sin(t), 30, 20)
    assert not any(change or warned for _, change, warned in story)


def test_riding_the_line_and_coming_back_is_no_lane_change():
    story = drive(lambda t: min(0.6 * t, 1.8 + 0.15 * math.sin(3 * t), 0.6 * (12 - t)), 12, 20)
    assert not any(change for _, change, _ in story)


def test_a_stray_edge_is_left_out_until_the_lane_has_really_widened():
    follower = LaneFollower(0.2)
    follower.step(0, edges(1.8, -1.8))
    geometry, sides = follower.step(10**8, edges(1.8, -3.4))
    assert (sides, geometry.offset, geometry.width) == (
        [Side.LEFT],
        pytest.approx(0),
        pytest.approx(3.6),
    )
    for step in range(2, 15):
        geometry, sides = follower.step(step * 10**8, edges(1.8, -3.4))
    assert (len(sides), geometry.width) == (2, pytest.approx(5.2))


def test_one_edge_places_the_lane_by_its_remembered_width():
    follower = LaneFollower(0.2)
    follower.step(0, edges(1.3, -1.7))
    assert follower.step(10**8, edges(right=-1.7))[0].offset == pytest.approx(0.2)


def test_on_a_circle_the_steering_arc_is_that_circle():
    turn = LaneGeometry(offset=0, heading=0, curvature=0.01, width=WIDTH).pure_pursuit(15)
    assert turn == pytest.approx(0.01, rel=0.01)
    assert np.hypot(*(arc(0.01, 15) - (0, 100)).T) == pytest.approx(100)
