"""Mountings from static transforms, as robots really publish them."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.camera.lane_detection import LaneDetection
from road_context_ros.camera.mountings import Mountings
from road_context_ros.core.image import CameraImage
from road_context_ros.core.mounting import Mounting
from road_context_ros.core.samples import Frame, Scan, Transforms
from road_context_ros.core.streams import FRONT, FRONT_INFO, RADAR, TF_STATIC
from road_context_ros.io.messages.serialization import build, header_message
from road_context_ros.io.messages.transforms import read_transforms

OPTICAL = {"roll": -math.pi / 2, "yaw": -math.pi / 2}
IMAGE = CameraImage.of(np.zeros((360, 640, 3), np.uint8))


def link(parent, child, x=0.0, y=0.0, z=0.0, roll=0.0, pitch=0.0, yaw=0.0, scale=1.0):
    """A TransformStamped, from the angles that a URDF has."""
    (cr, sr), (cp, sp), (cy, sy) = ((math.cos(a / 2), math.sin(a / 2)) for a in (roll, pitch, yaw))
    turn = {
        "x": sr * cp * cy - cr * sp * sy,
        "y": cr * sp * cy + sr * cp * sy,
        "z": cr * cp * sy - sr * sp * cy,
        "w": cr * cp * cy + sr * sp * sy,
    }
    transform = build(
        "geometry_msgs/msg/Transform",
        translation=build("geometry_msgs/msg/Vector3", x=x, y=y, z=z),
        rotation=build("geometry_msgs/msg/Quaternion", **{k: scale * v for k, v in turn.items()}),
    )
    return build(
        "geometry_msgs/msg/TransformStamped",
        header=header_message(0, parent),
        child_frame_id=child,
        transform=transform,
    )


def robot(*links, **values):
    """Each link comes in a message of its own, as from several static publishers."""
    mountings = Mountings(values)
    for each in links:
        poses = read_transforms(build(TF_STATIC.types[0], transforms=[each]))
        mountings.locate(Transforms(stream=TF_STATIC, stamp=None, poses=poses))
    return mountings


def frame(mountings, name):
    return mountings.locate(Frame(stream=FRONT, stamp=1, frame_id=name, image=IMAGE))


def scan(mountings, name):
    return mountings.locate(Scan(stream=RADAR, stamp=1, frame_id=name, columns={}))


@given(st.floats(-0.5, 0.5), st.floats(-0.5, 0.5), st.floats(-3.1, 3.1), st.floats(0.5, 2))
def test_optical_and_body_frames_give_the_urdfs_angles(roll, pitch, yaw, scale):
    mountings = robot(
        link("cam_link", "cam_optical_frame", **OPTICAL),
        link("cam_link", "CAM_FRONT", **OPTICAL),
        link("roof", "cam_link", 0.5, 0.2, 0.1, roll, pitch, yaw, scale),
        link("/base_link", "/roof", 1.0, 0, 1.5),
    )
    for name in ("cam_optical_frame", "CAM_FRONT", "/cam_link"):
        expected = (1.5, 0.2, 1.6, roll, pitch, yaw)
        assert frame(mountings, name).mounting == pytest.approx(expected, abs=1e-9)
    assert not mountings.notices((FRONT_INFO, RADAR))


def test_a_steep_camera_is_told_by_its_name():
    mountings = robot(link("base_link", "cam", z=3, pitch=1.1), link("cam", "optical", **OPTICAL))
    for name in ("cam", "optical"):
        assert frame(mountings, name).mounting == pytest.approx((0, 0, 3, 0, 1.1, 0), abs=1e-9)


@pytest.mark.parametrize(("prefix", "base"), [("", "link"), ("", "footprint"), ("car/", "link")])
def test_height_is_from_the_footprint(prefix, base):
    mountings = robot(
        link(f"{prefix}base_footprint", f"{prefix}base_link", z=0.3),
        link(f"{prefix}base_link", "cam", z=1.0),
        base_frame=f"{prefix}base_{base}",
    )
    assert frame(mountings, "cam").mounting.height == pytest.approx(1.3)


def test_the_base_frame_need_not_be_the_root():
    mountings = robot(link("lidar", "base_link", -1, 0, -2, yaw=math.pi / 2), link("lidar", "cam"))
    assert frame(mountings, "cam").mounting == pytest.approx((0, -1, 2, 0, 0, -math.pi / 2))


def test_each_parameter_that_is_set_wins_and_is_named():
    links = link("base_link", "cam", 2, 0, 1.5, yaw=0.1), link("base_link", "radar", 3, yaw=0.2)
    mountings = robot(*links, camera_yaw=0.0, camera_height=1.5, radar_x=1)
    assert frame(mountings, "cam").mounting == pytest.approx(Mounting(2, 0, 1.5))
    assert scan(mountings, "radar").mounting == pytest.approx(Mounting(1, yaw=0.2))
    assert mountings.notices((FRONT_INFO,)) == ["/tf_static is overridden by camera_yaw"]
    assert mountings.notices((RADAR,)) == ["/tf_static is overridden by radar_x"]
    mountings.configure({})
    assert frame(mountings, "cam").mounting.yaw == pytest.approx(0.1)


def test_with_no_tf_the_radar_is_below_the_camera_and_nothing_is_said():
    mountings = robot(camera_x=2.0, camera_height=1.2)
    assert scan(mountings, "radar").mounting == Mounting(2.0)
    assert frame(mountings, "cam").mounting == Mounting(2.0, 0, 1.2)
    assert not mountings.notices((FRONT_INFO, RADAR))


@pytest.mark.parametrize(
    ("links", "words"),
    [
        ([("map", "cam", 0, 0, 1)], "does not join cam to base_link"),
        ([("a", "cam"), ("cam", "a")], "does not join"),
        ([("base_link", "cam", 0, 0, 1, 0, 0, 0, 0.0)], "does not join"),
        ([("base_link", "cam", math.nan)], "does not join"),
        ([("base_link", "cam", 0, 0, -0.3)], "set camera_height"),
    ],
)
def test_what_cannot_be_used_is_named(links, words):
    mountings = robot(*(link(*each) for each in links))
    assert frame(mountings, "cam").mounting == Mounting()
    assert words in mountings.notices((FRONT_INFO,))[0]


class Horizon:
    """A lane detector that sees the road point 20 pixels above the middle."""

    def detect(self, image, intrinsics, stamp):
        return LaneDetection(vanishing=np.array([320.0, 160.0]))

    def reset(self):
        pass


@pytest.mark.parametrize(
    ("yaw", "learns", "gives_lane"), [(0, True, True), (1.57, False, False), (3.14, True, False)]
)
def test_only_a_camera_that_looks_along_the_road_learns_its_pitch(yaw, learns, gives_lane):
    camera = FrontCamera(CameraParameters(), Horizon)
    assert camera.current() is None
    camera.observe(sample := frame(robot(link("base_link", "cam", 1, yaw=yaw)), "cam"))
    view = camera.view(sample)
    assert (view.camera.pitch > 0.02, view.lane.vanishing is not None) == (learns, gives_lane)
    assert (view.camera.x, view.camera.yaw) == pytest.approx((1, yaw))
    assert camera.current() == view.camera
