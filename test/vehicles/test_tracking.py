import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.core.results import ObjectClass
from road_context_ros.vehicles.ranging import AngularBox, Range
from road_context_ros.vehicles.tracking import Tracker

CAR, TRUCK, PERSON = ObjectClass.CAR, ObjectClass.TRUCK, ObjectClass.PERSON


def box(x, score=0.8, kind=CAR, size=40):
    return [x, 100, x + size, 100 + size, score, kind]


def follow(frames, rate=10):
    tracker = Tracker(starting_score=0.4, memory=1.0)
    return [
        [
            (t.number, t.object_class)
            for t in tracker.step(round(n * 1e9 / rate), np.reshape(boxes, (-1, 6)))
        ]
        for n, boxes in enumerate(frames)
    ]


@pytest.mark.parametrize("rate", [5, 30])
def test_cars_that_pass_each_other_keep_their_ids(rate):
    times = np.arange(0, 4, 1 / rate)
    frames = [[box(100 + 90 * t), box(470 - 90 * t, 0.7)] for t in times]
    assert {tuple(seen) for seen in follow(frames, rate)} <= {((1, CAR), (2, CAR)), ((1, CAR),)}
    assert len(follow(frames, rate)[-1]) == 2


def test_a_hidden_car_keeps_its_id_for_a_second_and_no_longer():
    seen = follow([[box(100)]] + [[]] * 8 + [[box(100)]] + [[]] * 12 + [[box(100)]])
    assert [ids for ids in seen if ids] == [[(1, CAR)], [(1, CAR)], [(2, CAR)]]


def test_a_slow_camera_keeps_ids_although_its_frames_are_further_apart_than_the_memory():
    assert follow([[box(100)]] * 3, rate=0.5) == [[(1, CAR)]] * 3


def test_a_doubtful_box_carries_a_track_on_but_starts_none():
    assert follow([[box(100), box(400, 0.3)], [box(102, 0.25), box(400, 0.3)]]) == [[(1, CAR)]] * 2


def test_the_class_is_steady_and_a_person_does_not_take_a_cars_id():
    seen = follow([[box(100)], [box(100)], [box(100, kind=TRUCK)], [box(100, kind=PERSON)]])
    assert seen[2:] == [[(1, CAR)], [(2, PERSON)]]


@given(st.integers(0, 1000))
def test_each_box_has_its_own_id(seed):
    random = np.random.default_rng(seed)
    frames = [[box(x) for x in random.uniform(0, 300, random.integers(8))] for _ in range(6)]
    assert all(len(set(ids)) == len(ids) for ids in follow(frames))


def test_a_part_of_a_car_is_no_car_but_a_far_car_before_a_lorry_is():
    boxes = [box(100, size=100), box(110, 0.6, size=60), box(300, size=200), box(310, 0.5)]
    assert len(follow([sorted(boxes, key=lambda found: -found[4])])[0]) == 3


def approach(distance, *, rate=20, seconds=3, height=1.55, bounce=0.0, kind=CAR):
    ranged = Range()
    for time in np.arange(0, seconds + 1e-6, 1 / rate):
        depth = distance(time)
        drop = 1.4 / depth + bounce * math.sin(9 * time)
        cut = max(drop - 0.3, 0)  # The image ends there.
        view = AngularBox(1.8 / depth, height / depth - cut, drop - cut, False, cut > 0)
        ranged.step(round(time * 1e9), view, kind, 1.4)
    return ranged


@pytest.mark.parametrize("rate", [5, 30])
def test_speed_and_time_to_collision_do_not_depend_on_the_rate(rate):
    ranged = approach(lambda t: 50 - 10 * t, rate=rate)
    assert (ranged.depth, ranged.closing_speed, ranged.time_to_collision) == pytest.approx(
        (20, 10, 2)
    )


def test_bumps_are_not_speed():
    ranged = approach(lambda t: 40, bounce=0.008)
    assert (ranged.depth, ranged.closing_speed) == pytest.approx((40, 0), abs=2)


def test_a_box_that_leaps_has_no_speed():
    assert math.isnan(approach(lambda t: 40 if t < 2.85 else 22).time_to_collision)


def test_a_car_that_draws_away_is_never_hit():
    assert approach(lambda t: 20 + t).time_to_collision == math.inf


def test_the_road_corrects_an_unusual_size():
    assert approach(lambda t: 15, height=4.0, kind=TRUCK).depth == pytest.approx(15, rel=0.03)


def test_a_car_whose_wheels_leave_the_image_is_ranged_by_its_width():
    assert approach(lambda t: 9 - 2 * t).depth == pytest.approx(3, rel=0.03)
