"""Our own serialisation and markers, against the classes that ROS generates."""

import math

import pytest

from road_context_ros.core.results import (
    CollisionWarning,
    Lane,
    Level,
    NarrowingLevel,
    ObjectClass,
    Point,
    Side,
    Vehicle,
    Vehicles,
)
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT_INFO
from road_context_ros.io.messages.results import read_result, result_json, write_result
from road_context_ros.io.messages.samples import read_sample, write_sample
from road_context_ros.io.messages.serialization import SerializedMessage
from road_context_ros.viz.dashboard import Dashboard

msg = pytest.importorskip(
    "road_context_ros.msg", reason="the package is not built; use scripts/test"
)

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo
from visualization_msgs.msg import Marker

from road_context_ros.nodes.markers import scene

LIGHT = Vehicle(track_id=3, object_class=ObjectClass.TRAFFIC_LIGHT, score=0.5, box=(1, 2, 3, 4))


@pytest.fixture
def through_ros(leaves):
    """Gives ROS's reading of a result, having checked ours of what ROS then writes."""

    def send(result):
        kind = type(result)
        message = deserialize_message(bytes(write_result(result).data), getattr(msg, kind.__name__))
        again = read_result(kind, serialize_message(message))
        assert leaves(result_json(again)) == pytest.approx(leaves(result_json(result)))
        return message

    return send


def test_vehicles_are_what_ros_reads_and_writes(made, through_ros):
    message = through_ros(made.traffic(made.car(12, -1, 4), made.car(30, number=2**32 - 1), LIGHT))
    near, far, light = message.vehicles
    assert (near.object_class, near.position.y, near.time_to_collision) == (near.CAR, -1, 3)
    assert (far.track_id, far.time_to_collision) == (2**32 - 1, math.inf)
    assert (list(light.box), math.isnan(light.position.x)) == ([1, 2, 3, 4], True)
    assert through_ros(Vehicles(stamp=1, status=Status.DARK)).reason == "the picture is black"


def test_a_lane_is_what_ros_reads_and_writes(made, through_ros):
    message = through_ros(made.lane(1.5, offset=0.25, departure_warning=Side.RIGHT))
    assert (message.offset, message.departure_warning) == (0.25, message.SIDE_RIGHT)
    assert [(p.x, p.y) for p in message.right.points[:2]] == [(4, -1.75), (8, -1.75)]
    assert (message.header.stamp.nanosec, message.path_pixels[0].x) == (5 * 10**8, 480)
    unseen = through_ros(Lane(stamp=1, status=Status.UNCERTAIN))
    assert (unseen.valid, unseen.left.points, math.isnan(unseen.offset)) == (False, [], True)


def test_a_camera_info_is_passed_on_whole():
    info = CameraInfo(width=64, height=48, binning_x=2, p=[float(n) for n in range(12)])
    sample = read_sample(
        FRONT_INFO, SerializedMessage(FRONT_INFO.types[0], serialize_message(info))
    )
    assert deserialize_message(bytes(write_sample(sample).data), CameraInfo) == info


def markers(*results):
    dashboard = Dashboard()
    dashboard.take(None, results)
    clear, *rest = scene(dashboard, None, "chassis").markers
    assert clear.action == Marker.DELETEALL
    assert len({(marker.ns, marker.id) for marker in rest}) == len(rest)
    assert {marker.header.frame_id for marker in rest} == {"chassis"}
    return {name: [m for m in rest if m.ns == name] for name in {m.ns for m in rest}}


def test_markers_stand_where_things_were_measured(made):
    lane = made.lane()
    lead = CollisionWarning(stamp=0, status=Status.OK, track_id=7, distance=12, closing_speed=4)
    shown = markers(made.traffic(made.car(12, 0.5, closing=4, number=7), LIGHT), lane, lead)
    (box,), (label,), (arc,) = shown["vehicles"], shown["vehicle_labels"], shown["steering"]
    centre, size = box.pose.position, box.scale
    assert (centre.x - size.x / 2, centre.y, centre.z - size.z / 2) == pytest.approx((12, 0.5, 0))
    assert label.text == "car #7\n~12 m\nclosing 4 m/s"
    assert [edge.points[0].y for edge in shown["lane_edges"]] == [1.75, -1.75]
    assert tuple(Point(p.x, p.y) for p in arc.points) == lane.path


def test_nothing_is_left_on_the_road_when_the_camera_stops():
    shown = markers(*(kind(stamp=1, status=Status.STALE) for kind in (Vehicles, Lane)))
    assert not shown.keys() & {"vehicles", "vehicle_labels", "lane_edges", "steering"}
    assert "the input has stopped" in shown["lane"][0].text


def test_the_snow_trail_lies_behind_the_vehicle_in_each_levels_colour():
    said = {"status": Status.OK, "confidence": 1, "probabilities": (), "longitude": 141}
    said |= {"cue_names": (), "cue_confidences": ()}
    northwards = (
        NarrowingLevel(stamp=n, level=Level(level), latitude=43 + n / 11_119.5, **said)
        for n, level in enumerate([1, 1, 3, 3])
    )
    clear, narrow = markers(*northwards)["snow_trail"]
    assert [round(point.x) for point in clear.points] == [-30, -20, -10]
    assert clear.color.g > clear.color.r
    assert narrow.color.r > narrow.color.g
