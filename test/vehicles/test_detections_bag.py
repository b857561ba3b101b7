"""A bag of a user's detections, through the command line."""

import math

import numpy as np
import pytest

from road_context_ros.core.samples import DetectedBoxes
from road_context_ros.core.stamps import SECOND
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.detections import read_detections
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.messages.serialization import SerializedMessage, build, header_message
from road_context_ros.io.messages.vision import DETECTIONS_2D
from road_context_ros.scenery.traffic import Actor, Traffic


def vision(name, **fields):
    return build(f"vision_msgs/msg/{name}", **fields)


def message(stamp, boxes, guesses=(("bench", 0.2), ("Car", 0.9)), theta=0.0):
    header = header_message(stamp, "lens")
    pose = build(
        "geometry_msgs/msg/Pose",
        position=build("geometry_msgs/msg/Point", x=0.0, y=0.0, z=0.0),
        orientation=build("geometry_msgs/msg/Quaternion", x=0.0, y=0.0, z=0.0, w=1.0),
    )
    pose = build("geometry_msgs/msg/PoseWithCovariance", pose=pose, covariance=np.zeros(36))
    hypotheses = [vision("ObjectHypothesis", class_id=name, score=score) for name, score in guesses]
    results = [vision("ObjectHypothesisWithPose", hypothesis=h, pose=pose) for h in hypotheses]
    detections = []
    for left, top, right, bottom in boxes:
        middle = vision("Point2D", x=(left + right) / 2, y=(top + bottom) / 2)
        centre = vision("Pose2D", position=middle, theta=theta)
        box = vision("BoundingBox2D", center=centre, size_x=right - left, size_y=bottom - top)
        detections.append(vision("Detection2D", header=header, results=results, bbox=box, id=""))
    return build(DETECTIONS_2D, header=header, detections=detections)


def test_a_turned_box_is_read_upright_with_its_best_class():
    read = read_detections(message(1, [(0, 10, 40, 30)], theta=math.pi / 2))
    assert read["xyxy"][0] == pytest.approx([10, 0, 30, 40])
    assert (read["names"], read["scores"][0]) == (("Car",), 0.9)


def test_detections_with_no_images_give_tracks_and_a_warning(cli, tmp_path):
    with bag_writer(tmp_path / "bag") as add:
        for sample in Traffic(Actor(speed=14), [Actor(50)]).samples(2, 10):
            stamp = SECOND + sample.time
            if isinstance(sample, DetectedBoxes):
                add(sample.stream.topic, stamp, SerializedMessage.of(message(stamp, sample.xyxy)))
            else:
                add(sample.stream.topic, stamp - 1, write_sample(sample))
    lines = cli("process", tmp_path / "bag", "--json", "--set", "camera_height=1.4").lines
    assert [line["task"] for line in lines] == ["vehicles", "collision"] * 20
    assert lines[-1]["level"] > 0
    assert lines[-1]["sensors"] == ["detections"]
    assert lines[-1]["distance"] == pytest.approx(23.4, rel=0.1)
