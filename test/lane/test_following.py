"""Stories told to the follower and the warning, as the lines that a camera would see."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Side
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.lane.departure import DepartureWarning, Indicator
from road_context_ros.lane.following import LaneFollower
from road_context_ros.lane.geometry import LaneGeometry, RoadEdge, arc
from road_context_ros.lane.settings import LaneSettings

AHEAD = np.geomspace(4, 40, 16)
WIDTH = 3.6
NONE, LEFT, RIGHT = Side


class Instant(NamedTuple):
    time: float
    offset: float
    change: Side
    warning: Side


def edges(left=None, right=None, confidence=0.8, heading=0.0):
    lines = {LEFT: left, RIGHT: right}
    return {
        side: RoadEdge(np.column_stack([AHEAD, y - heading * AHEAD]), np.empty(0), confidence)
        for side, y in lines.items()
        if y is not None
    }


def follow(*story):
    """The lane's geometry, or None, for each frame of (seconds, edges) told at 20 Hz."""
    follower = LaneFollower(0.2, 0.15)
    frames = [seen for seconds, seen in story for _ in range(round(20 * seconds))]
    lanes = (follower.step(nanoseconds(n / 20), seen) for n, seen in enumerate(frames))
    return [lane and lane.geometry for lane in lanes]


def drive(place, seconds, rate=20, *, speed=math.nan, heading=0.0, painted=True, stalk=None):
    """Drive `place(time)` metres left of the first lane's centre, seeing the nearest two lines."""
    follower, indicator, random = LaneFollower(0.2, 0.15), Indicator(), np.random.default_rng(0)
    story, warning = [], None
    for time in np.arange(0, seconds, 1 / rate):
        offset = (place(time) + random.normal(0, 0.02) + WIDTH / 2) % WIDTH - WIDTH / 2
        stamp = nanoseconds(time)
        if stalk and stalk(time) is not None:
            indicator.hear(stamp, stalk(time))
        lane = follower.step(stamp, edges(WIDTH / 2 - offset, -WIDTH / 2 - offset, 0.8, heading))
        warning = warning or DepartureWarning(lane, LaneSettings(), indicator)
        assert warning.lane is lane
        side = warning.step(stamp, speed, lambda _: painted)
        story.append(Instant(time, lane.geometry.offset, lane.lane_change(stamp), side))
    return story


def runs(story, name):
    return [value for value, _ in groupby(getattr(instant, name) for instant in story)]


def changing_lane(time):
    """To the left. A wheel reaches the line at 3.5 s, and the last one leaves it at 6.5 s."""
    return np.clip(0.6 * (time - 2), 0, WIDTH)


@pytest.mark.parametrize("rate", [5, 15, 30])
@pytest.mark.parametrize(("sign", "side"), [(1, LEFT), (-1, RIGHT)])
def test_a_lane_change_is_warned_of_before_the_line_and_told_once(rate, sign, side):
    story = drive(lambda t: sign * changing_lane(t), 11, rate)
    assert runs(story, "warning") == runs(story, "change") == [NONE, side, NONE]
    assert 2.7 < next(each.time for each in story if each.warning) < 3.3
    changes = [each.time for each in story if each.change]
    assert 5 < changes[0] < 6
    assert changes[-1] - changes[0] <= 1


@pytest.mark.parametrize("speed", [math.nan, 25])
def test_a_drift_too_slow_to_measure_is_warned_of_on_the_line(speed):
    story = drive(lambda t: 0.08 * t, 17, speed=speed)
    assert runs(story, "warning") == [NONE, LEFT]


def test_weaving_inside_the_lane_raises_nothing():
    story = drive(lambda t: 0.4 * math.sin(t), 30)
    assert runs(story, "warning") == runs(story, "change") == [NONE]


@pytest.mark.parametrize("wobble", [0, 0.15])
def test_riding_the_line_and_coming_back_is_one_warning_in_one_lane(wobble):
    story = drive(lambda t: min(0.6 * t, 1.8 + wobble * math.sin(3 * t), 0.6 * (12 - t)), 12)
    assert (runs(story, "warning"), runs(story, "change")) == ([NONE, LEFT, NONE], [NONE])
    assert min(each.offset for each in story) > -0.1


def test_staying_astride_the_line_after_a_change_does_not_warn_of_the_other_side():
    story = drive(lambda t: min(changing_lane(t), 2.3), 12, speed=25)
    assert runs(story, "warning") == [NONE, LEFT, NONE]


def test_only_a_vehicle_known_to_move_is_warned_of_a_line_that_it_was_always_on():
    assert runs(drive(lambda _: 1.5, 3), "warning") == [NONE]
    assert runs(drive(lambda _: 1.5, 3, speed=20), "warning") == [NONE, LEFT]


@pytest.mark.parametrize(
    "excuse",
    [
        {"speed": 1.5},
        {"speed": -8.0},
        {"painted": False},
        {"stalk": lambda t: LEFT if t > 1 else NONE},
        {"stalk": lambda t: LEFT if t % 0.7 < 0.35 else NONE},  # The lamp itself.
        {"stalk": lambda t: LEFT if 1.5 < t < 2 else NONE},  # A tap.
        {"stalk": lambda t: LEFT if t == 1 else None},  # Published only on a change.
        {"stalk": lambda _: 3},
    ],
)
def test_an_excused_lane_change_is_told_and_not_warned_of(excuse):
    story = drive(changing_lane, 9, **excuse)
    assert (runs(story, "warning"), runs(story, "change")) == ([NONE], [NONE, LEFT, NONE])


def test_with_no_odometry_a_steep_slow_approach_is_taken_for_walking_pace():
    assert runs(drive(lambda t: 0.25 * t, 6, heading=0.14), "warning") == [NONE]
    assert runs(drive(lambda t: 0.25 * t, 6, heading=0.01), "warning") == [NONE, LEFT]


@pytest.mark.parametrize("stalk", [lambda _: RIGHT, lambda t: LEFT if t == 0 else None])
def test_the_other_indicator_or_a_dead_one_excuses_nothing(stalk):
    story = drive(lambda t: changing_lane(t - 10), 18, stalk=stalk)
    assert runs(story, "warning") == [NONE, LEFT, NONE]


@pytest.mark.parametrize("state", [4, -1, 0.5, math.nan])
def test_an_indicator_state_that_means_nothing_is_refused(state):
    with pytest.raises(InputError, match="indicator must be 0"):
        Indicator().hear(0, state)


def test_the_first_frame_is_an_answer_and_a_short_gap_is_bridged():
    lanes = follow((0.05, edges(1.8, -1.8, 0.2)), (0.4, {}), (0.1, edges(1.8, -1.8)), (1, {}))
    assert [(seen, len(list(run))) for seen, run in groupby(lanes, bool)] == [
        (True, 21),
        (False, 10),
    ]


def test_a_new_lane_must_be_confirmed_and_the_plainer_the_sooner():
    def delay(seen):
        return [bool(lane) for lane in follow((1, {}), (3, seen))].count(False) / 20 - 1

    assert 0 < delay(edges(1.8, -1.8)) < 0.3 < delay(edges(1.8, confidence=0.5)) < 1
    assert delay(edges(1.8, confidence=0.2)) == 3


@given(st.lists(st.tuples(st.floats(0.3, 3), st.integers(6, 20)), max_size=6))
def test_glimpses_of_an_edge_make_no_lane(glimpses):
    story = [part for y, gap in glimpses for part in ((gap / 20, {}), (0.05, edges(y)))]
    assert not any(follow((1, {}), *story))


def test_edges_that_leap_about_do_not_move_the_lane():
    lanes = follow(*[(0.1, edges(1.8, -1.8)), (0.1, edges(0.4, -3.2))] * 10)
    assert [lane.offset for lane in lanes] == pytest.approx([0] * 40, abs=0.01)


def test_a_stray_edge_is_left_out_until_the_lane_has_really_widened():
    lanes = follow((1, edges(1.8, -1.8)), (1, edges(1.8, -3.4)))
    assert (lanes[22].offset, lanes[22].width) == pytest.approx((0, 3.6), abs=0.01)
    assert lanes[-1].width == pytest.approx(5.2)


def test_one_edge_places_the_lane_by_its_remembered_width():
    assert follow((1, edges(1.3, -1.7)), (1, edges(right=-1.7)))[-1].offset == pytest.approx(0.2)


def test_a_lone_edge_far_to_the_side_places_no_lane():
    assert not any(follow((1, edges(right=-4.8))))


def test_on_a_circle_the_steering_arc_is_that_circle():
    turn = LaneGeometry(offset=0, heading=0, curvature=0.01, width=WIDTH).pure_pursuit(15)
    assert turn == pytest.approx(0.01, rel=0.01)
    assert np.hypot(*(arc(0.01, 15) - (0, 100)).T) == pytest.approx(100)
