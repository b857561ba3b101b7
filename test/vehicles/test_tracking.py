import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from road_context_ros.camera.boxes import Boxes
from road_context_ros.core.results import ObjectClass
from road_context_ros.vehicles.tracking import MAX_TRACKS, Tracker

CAR, TRUCK, PERSON = ObjectClass.CAR, ObjectClass.TRUCK, ObjectClass.PERSON


def box(x, score=0.8, kind=CAR, size=40):
    return [x, 100, x + size, 100 + size, score, kind]


def follow(frames, rate=10):
    tracker = Tracker(min_score=0.4, memory=1.0)
    steps = (
        tracker.step(n / rate, Boxes.from_rows(np.reshape(rows, (-1, 6))))
        for n, rows in enumerate(frames)
    )
    return [list(zip(seen.ids.tolist(), seen.classes.tolist(), strict=True)) for seen in steps]


@pytest.mark.parametrize("rate", [5, 30])
@pytest.mark.parametrize("kind", [CAR, PERSON])
def test_two_that_cross_keep_their_ids(rate, kind):
    times = np.arange(0, 4, 1 / rate)
    seen = follow(
        [[box(100 + 90 * t, 0.8, kind), box(470 - 90 * t, 0.7, kind)] for t in times], rate
    )
    assert set(map(tuple, seen)) <= {((1, kind), (2, kind)), ((1, kind),)}
    assert len(seen[-1]) == 2


def test_a_hidden_car_keeps_its_id_for_a_second_and_no_longer():
    seen = follow([[box(100)]] + [[]] * 8 + [[box(100)]] + [[]] * 12 + [[box(100)]])
    assert [ids for ids in seen if ids] == [[(1, CAR)], [(1, CAR)], [(2, CAR)]]


def test_one_who_walks_behind_a_van_comes_out_with_the_same_id():
    frames = [[] if 10 < n < 19 else [box(100 + 12 * n, kind=PERSON)] for n in range(25)]
    assert follow(frames)[-1] == [(1, PERSON)]


def test_a_slow_camera_keeps_ids_although_its_frames_are_further_apart_than_the_memory():
    assert follow([[box(100)]] * 3, rate=0.5) == [[(1, CAR)]] * 3


def test_a_weak_box_carries_a_track_on_but_starts_none():
    assert follow([[box(100), box(400, 0.3)], [box(102, 0.25), box(400, 0.3)]]) == [[(1, CAR)]] * 2


def test_the_class_is_steady_and_a_person_does_not_take_a_cars_id():
    seen = follow([[box(100)], [box(100)], [box(100, kind=TRUCK)], [box(100, kind=PERSON)]])
    assert seen[2:] == [[(1, CAR)], [(2, PERSON)]]


@settings(max_examples=30)
@given(st.integers(0, 1000))
def test_each_box_has_its_own_id(seed):
    random = np.random.default_rng(seed)
    frames = [[box(x) for x in random.uniform(0, 300, random.integers(8))] for _ in range(6)]
    assert all(len(set(ids)) == len(ids) for ids in follow(frames))


def test_when_the_table_is_full_the_longest_hidden_give_way():
    crowds = [[box(0), *(box(1e4 * n + 100 * k) for k in range(1, 100))] for n in range(5)]
    seen = follow(crowds)
    assert seen[-1][0] == (1, CAR)
    assert len({key for frame in seen for key in frame}) == 5 * 99 + 1 > MAX_TRACKS


def test_a_part_of_a_car_is_no_car_but_a_far_car_before_a_lorry_is():
    boxes = [box(100, size=100), box(110, 0.6, size=60), box(300, size=200), box(310, 0.5)]
    assert len(follow([sorted(boxes, key=lambda found: -found[4])])[0]) == 3


def test_a_second_box_on_one_person_starts_no_track():
    assert follow([[box(100, kind=PERSON), box(118, 0.6, PERSON)]]) == [[(1, PERSON)]]
