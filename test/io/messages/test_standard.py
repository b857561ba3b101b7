"""The standard messages, read back from their serialised form."""

import math
from dataclasses import replace

import numpy as np
import pytest

from road_context_ros.core.results import ObjectClass, Point
from road_context_ros.core.status import Status
from road_context_ros.io.messages.radar import read_columns
from road_context_ros.io.messages.standard import standard_messages


def messages(result):
    found = standard_messages(result)
    return {topic.removeprefix("road_context/"): each.parse() for topic, each in found}


def yaw_of(pose):
    return 2 * math.atan2(pose.orientation.z, pose.orientation.w)


def test_the_path_is_the_lanes_centre_from_beside_the_vehicle(made):
    path = messages(made.lane(2.5, offset=0.4, heading=0.02, curvature=0.002))["lane/centre"]
    first, last = path.poses[0].pose, path.poses[-1].pose
    assert (path.header.frame_id, path.header.stamp.sec, len(path.poses)) == ("base_link", 2, 81)
    assert (first.position.x, first.position.y, yaw_of(first)) == pytest.approx((0, -0.4, -0.02))
    assert (last.position.x, last.position.y, yaw_of(last)) == pytest.approx(
        (40, 0.4, 0.06), abs=1e-3
    )


def test_no_lane_is_an_empty_path(made):
    assert messages(replace(made.lane(), valid=False))["lane/centre"].poses == []


@pytest.mark.parametrize(
    ("place", "facing", "low", "high"),
    [((20, 1), 0, (20, 0.125), (24, 1.875)), ((1, -5), -math.pi / 2, (0.125, -9), (1.875, -5))],
)
def test_a_body_stands_behind_its_near_side(made, place, facing, low, high):
    more = {"length": 4.0, "facing": facing, "covariance": (4.0, 0.5, 1.0)}
    car = replace(made.car(20, number=7), position=Point(*place), **more)
    light = replace(car, object_class=ObjectClass.TRAFFIC_LIGHT, position=Point())
    found = messages(made.traffic(car, light, image_frame_id="lens"))

    columns = read_columns(found["obstacles"])
    points = np.column_stack([columns["x"], columns["y"]])
    assert (*points.min(axis=0), *points.max(axis=0)) == pytest.approx((*low, *high), abs=1e-5)
    gaps = np.sort(np.linalg.norm(points - points[:, None], axis=2))[:, 2]
    assert gaps.max() <= 0.1

    (body,) = found["detections_3d"].detections
    centre, size = body.bbox.center, body.bbox.size
    assert (centre.position.x, centre.position.y) == pytest.approx(np.mean([low, high], axis=0))
    assert (size.x, size.y, size.z, yaw_of(centre)) == pytest.approx((4, 1.75, 1.5, facing))
    covariance = body.results[0].pose.covariance.reshape(6, 6)
    assert covariance[:2, :2].tolist() == [[4, 0.5], [0.5, 1]]
    assert np.linalg.eigvalsh(covariance).min() > 0

    boxes = found["detections"]
    assert (boxes.header.frame_id, body.header.frame_id, body.id) == ("lens", "base_link", "7")
    assert [d.results[0].hypothesis.class_id for d in boxes.detections] == ["car", "traffic_light"]
    box = boxes.detections[0].bbox
    left, bottom = box.center.position.x - box.size_x / 2, box.center.position.y + box.size_y / 2
    assert (left, bottom) == pytest.approx(car.box[::3])


def test_a_clear_road_is_empty_and_a_blind_camera_is_silent(made):
    clear = messages(made.traffic())
    assert (clear["obstacles"].width, clear["detections_3d"].detections) == (0, [])
    assert messages(made.traffic(status=Status.DARK)) == {}
