from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.detector import Detector
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import ObjectClass
from road_context_ros.datasets.scenes import LabelledImage
from road_context_ros.evaluation.detection import PRCurve, ScoredFrame
from road_context_ros.vehicles.evaluate import score_detector

CAR, TRUCK, PERSON = ObjectClass.CAR, ObjectClass.TRUCK, ObjectClass.PERSON


def box(left, score=1.0, kind=CAR, height=40):
    return [left, 100, left + 40, 100 + height, score, kind]


class Told(Detector):
    def __init__(self, boxes):
        self.boxes = Boxes.from_rows(np.array(boxes, float).reshape(-1, 6))

    def detect(self, image, min_score=0.05):
        return self.boxes


@pytest.fixture
def score(labelled_roads):
    """On an image 640 wide, where boxes count from 10.7 pixels high."""

    def run(truth, found, path=labelled_roads.parent / "0.png"):
        return score_detector(Told(found), [LabelledImage(Path(path), "drive", Told(truth).boxes)])

    return run


def test_ap50_of_a_ranking_worked_by_hand(score):
    found = [box(0, 0.9), box(2, 0.8), box(100, 0.7), box(220, 0.6)]  # Right, twice, right, aside.
    scores = score([box(0), box(100), box(200)], found)
    assert scores["ap50"] == pytest.approx((1 + 2 / 3) / 3, abs=1e-4)
    assert (scores["precision"], scores["recall"]) == (0.5, 0.6667)


def test_small_boxes_count_neither_for_nor_against(score):
    truth = [box(0), box(100, height=10), box(200, height=10), box(400, height=11)]
    found = [box(100, 0.9, height=12), box(300, 0.8, height=9), box(0, 0.7), box(400, 0.6, CAR, 9)]
    scores = score(truth, found)
    assert (scores["boxes"], scores["ap50"], scores["precision"]) == (2, 1, 1)


def test_a_truck_called_a_car_is_a_vehicle_found_and_a_class_confused(score):
    scores = score([box(0, kind=TRUCK), box(100, kind=PERSON)], [box(0, 0.9), box(300, 0.5)])
    assert (scores["ap50"], scores["classes"]["truck"]["ap50"]) == (1, 0)
    cells = {(a, b): n for a, row in scores["confusion"].items() for b, n in row.items() if n}
    assert cells == {("truck", "car"): 1, ("person", "nothing"): 1, ("nothing", "car"): 1}


def test_an_unusable_image_misses_its_vehicles(score, tmp_path):
    cv2.imwrite(str(tmp_path / "black.png"), np.zeros((360, 640, 3), np.uint8))
    scores = score([box(0)], [box(0)], tmp_path / "black.png")
    assert (scores["ap50"], scores["unusable_frames"]) == (0, 1)


def test_labels_with_no_vehicle_are_refused(score):
    with pytest.raises(InputError, match="no car, truck or bus"):
        score([box(0, kind=PERSON)], [])


def frame(hits, scores, group="", truths=None):
    marks = {"scores": np.array(scores, float), "hits": np.array(hits, bool)}
    return ScoredFrame(name="", group=group, image=None, truths=truths or len(hits), **marks)


@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_average_precision_is_the_mean_of_the_best_precision_from_each_hit_on(hits):
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    expected = sum(precisions[at:].max() for at, hit in enumerate(hits) if hit) / 30
    ranking = PRCurve([frame(hits, -np.arange(len(hits)), truths=30)])
    assert ranking.average_precision() == pytest.approx(expected)


def test_frames_that_fail_together_widen_the_interval():
    def width(groups):
        frames = [frame([n < 20], [1 - n / 40], str(n * groups // 40)) for n in range(40)]
        return np.ptp(PRCurve(frames).interval())

    assert width(4) > 2 * width(40) > 0
