import numpy as np
import pytest

from road_context_ros.camera.lane_detection import Edge, LaneDetection
from road_context_ros.core.errors import InputError
from road_context_ros.datasets.scenes import LabelledImage
from road_context_ros.lane.evaluate import ego_edges, score_detector

# On an image of 640x360, where the tolerance is 12.8 pixels.
LEFT, RIGHT = np.array([[200.0, 360], [200, 160]]), np.array([[440.0, 360], [440, 160]])
NEIGHBOUR = np.array([[640.0, 260], [400, 160]])


class Told:
    def __init__(self, detection):
        self.detect, self.reset = lambda *_: detection, lambda: None


@pytest.fixture
def score(labelled_roads):
    def run(left, right=None, lanes=(LEFT, RIGHT, NEIGHBOUR), confidence=1.0):
        edges = [None if line is None else Edge(line, confidence) for line in (left, right)]
        scene = LabelledImage(labelled_roads.parent / "0.png", "drive", lanes=list(lanes))
        scores = score_detector(Told(LaneDetection(None, *edges)), [scene], 0.2)
        return scores["edges_found"], scores["false_edges"]

    return run


def test_an_edge_is_found_within_two_percent_of_the_width(score):
    assert score(np.add(LEFT, (12, 0)), np.add(RIGHT, (14, 0))) == (0.5, 0.5)


@pytest.mark.parametrize(("top", "found"), [(230, 0.5), (240, 0)])
def test_an_edge_is_found_along_seventy_percent_of_its_length(score, top, found):
    assert score(np.array([[200.0, 360], [200, top]]))[0] == found


def test_a_doubtful_edge_is_neither_found_nor_false(score):
    assert score(LEFT, NEIGHBOUR, confidence=0.1) == (0, 0)


def test_an_edge_where_none_is_labelled_is_false(score):
    assert score(LEFT, RIGHT, lanes=[LEFT]) == (1, 0.5)


def test_the_ego_edges_are_the_nearest_in_any_order_and_direction():
    edges = ego_edges([NEIGHBOUR, RIGHT[::-1], LEFT, np.subtract(LEFT, (150, 0))], (640, 360))
    assert {side: set(line[:, 0]) for side, line in edges.items()} == {
        "left": {200},
        "right": {440},
    }
    assert not ego_edges([np.array([[640.0, 200], [400, 160]]), LEFT[[0, 0]]], (640, 360))


def test_labels_with_no_edge_are_refused(score):
    with pytest.raises(InputError, match="no ego edge"):
        score(LEFT, lanes=[])
