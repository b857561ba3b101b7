"""The user's own detector."""

import numpy as np
import pytest

from road_context_ros.api import InputError, RoadContext
from road_context_ros.core.results import ObjectClass, Road
from road_context_ros.core.samples import DetectedBoxes
from road_context_ros.core.status import Status
from road_context_ros.core.streams import DETECTIONS
from road_context_ros.scenery.road import Scene, render_road
from road_context_ros.vehicles.external import ExternalDetector

BOX = (100.0, 250.0, 200.0, 330.0)


def detected(*names, time=0.0, box=BOX, score=0.9):
    return DetectedBoxes(
        stream=DETECTIONS,
        stamp=round(time * 1e9),
        xyxy=np.reshape([box] * len(names), (-1, 4)),
        scores=np.full(len(names), score),
        names=names,
    )


def road(time):
    return render_road(Scene(Road.MAJOR), 10 * time)


def classes(sample, overrides=""):
    detector = ExternalDetector(overrides)
    boxes = detector.boxes(sample, (960, 540), 0.2)
    return [ObjectClass(kind).text for kind in boxes.classes], detector.notices()


def test_the_usual_names_and_cocos_numbers_are_mapped():
    found = classes(detected("Car", "PEDESTRIAN", "traffic light", "motorbike", "7", "0"))
    assert found == (["car", "person", "traffic_light", "two_wheeler", "truck", "person"], ())


def test_other_names_are_ignored_and_named_until_they_are_mapped():
    found, (notice,) = classes(detected("Auto", "bench", "7"))
    assert found == ["truck"]
    assert "'auto', 'bench'" in notice
    assert classes(detected("Auto", "bench", "7"), "Auto=car, bench=none, 7=car") == (
        ["car"] * 2,
        (),
    )


def test_a_detector_without_scores_is_believed():
    assert classes(detected("car", score=0.0))[0] == ["car"]


def test_bad_input_is_refused_by_name():
    with pytest.raises(InputError, match="not 'Auto=wagen'"):
        RoadContext("vehicles", {"vehicles.detection_classes": "Auto=wagen"})
    with pytest.raises(InputError, match="in pixels"):
        classes(detected("car", box=(0.1, 0.4, 0.2, 0.6)))


def test_with_no_image_size_there_is_no_answer():
    (result,) = RoadContext("vehicles").feed(detected("car"))
    assert result.status is Status.UNCERTAIN


def test_once_detections_come_they_replace_ours_and_are_missed_when_they_stop():
    context = RoadContext("vehicles")
    (ours,) = context.frame(0, road(0))
    (theirs,) = context.feed(detected("bus"))
    assert [(v.object_class, v.box) for v in theirs.vehicles] == [(ObjectClass.BUS, BOX)]
    assert theirs.vehicles[0].track_id > max(v.track_id for v in ours.vehicles)
    assert context.frame(0.1, road(0.1)) == []
    assert [result.status for result in context.frame(1, road(1))] == [Status.STALE]


def test_no_boxes_from_a_black_image_is_not_an_empty_road():
    context = RoadContext("collision", {"vehicles.detector": "topic"})
    context.frame(0, np.zeros((540, 960, 3), np.uint8))
    assert [result.status for result in context.feed(detected())] == [Status.DARK]


def test_the_topic_can_be_shut_out():
    assert RoadContext("vehicles", {"vehicles.detector": "model"}).feed(detected("car")) == []
