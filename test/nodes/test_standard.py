"""TF in and standard messages out, in bags and live. The live ones need the real packages."""

import math

import numpy as np
import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Road
from road_context_ros.core.samples import Frame
from road_context_ros.core.streams import DETECTIONS, FRONT, FRONT_INFO
from road_context_ros.demo.simulated import CAMERA_HEIGHT, calibration
from road_context_ros.io.bags.reader import Bag
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.messages.serialization import SerializedMessage, build, header_message
from road_context_ros.io.messages.standard import STANDARD_TOPICS
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose

SIZE = (640, 360)
OPTICAL = (-0.5, 0.5, -0.5, 0.5)
TF = "tf2_msgs/msg/TFMessage"


def transform(parent, child, shift=(0.0, 0.0, 0.0), turn=(0.0, 0.0, 0.0, 1.0)):
    pose = build(
        "geometry_msgs/msg/Transform",
        translation=build("geometry_msgs/msg/Vector3", **dict(zip("xyz", shift, strict=True))),
        rotation=build("geometry_msgs/msg/Quaternion", **dict(zip("xyzw", turn, strict=True))),
    )
    stamped = {"header": header_message(0, parent), "child_frame_id": child, "transform": pose}
    links = [build("geometry_msgs/msg/TransformStamped", **stamped)]
    return SerializedMessage.of(build(TF, transforms=links))


def mounting(name, x, yaw):
    """As a robot's description and a camera's driver each publish their part."""
    turn = (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
    return [
        transform("base_link", f"{name}_link", (x, 0.0, CAMERA_HEIGHT), turn),
        transform(f"{name}_link", name, turn=OPTICAL),
    ]


@pytest.fixture(scope="module")
def images():
    """Simulated: a camera 0.4 m left of its lane's centre, with a car 15 m in front of it."""
    scene, pose = Scene(Road.HIGHWAY), Pose(offset=0.4)
    return [CameraImage.of(stage_road(scene, n, SIZE, pose, 15).pixels) for n in range(6)]


def frame(image, stamp, name):
    return write_sample(Frame(stream=FRONT, stamp=stamp, frame_id=name, image=image))


@pytest.fixture(scope="module")
def mounted_bag(tmp_path_factory, images):
    path = tmp_path_factory.mktemp("bags") / "mounted"
    with bag_writer(path) as write:
        for message in mounting("lens", 2.0, 0.0):
            write("tf_static", 1, message)
        write("tf", 1, transform("odom", "base_link", (9.0, 9.0, 9.0)))
        write(FRONT_INFO.topic, 1, write_sample(calibration(SIZE)))
        for index, image in enumerate(images, 1):
            write(FRONT.topic, index * 10**8, frame(image, index * 10**8, "lens"))
    return path


@pytest.mark.parametrize(("settings", "distance"), [((), 17), (("--set", "camera_x=0"), 15)])
def test_a_bags_tf_gives_metres_and_its_results_hold_the_standard_topics(
    cli, mounted_bag, tmp_path, settings, distance
):
    done = cli("process", mounted_bag, "--json", "--out", tmp_path / "out", *settings)
    assert not any(line["approximate"] for line in done.lines if line["task"] == "vehicles")
    out = Bag(tmp_path / "out")
    last = {topic: message.parse() for topic, _, message in out.read(out.topics)}
    path, _, boxes, bodies = (last[f"/{derived.topic}"] for derived in STANDARD_TOPICS)
    ahead = min((body.bbox for body in bodies.detections), key=lambda b: abs(b.center.position.y))
    assert ahead.center.position.x - ahead.size.x / 2 == pytest.approx(distance, abs=1)
    assert path.poses[0].pose.position.y == pytest.approx(-0.4, abs=0.25)
    assert len(boxes.detections) >= len(bodies.detections)


def test_a_path_and_obstacles_are_published_and_missing_packages_are_named(bench, images):
    from nav_msgs.msg import Path
    from sensor_msgs.msg import Image, PointCloud2

    from road_context_ros.nodes.topics import missing_package

    find, camera = bench.diagnostics(), bench.node.create_publisher(Image, FRONT.topic, 1)
    paths = bench.collect(Path, "road_context/lane/centre")
    clouds = bench.collect(PointCloud2, "road_context/obstacles")
    bench.start("front_camera", {"tasks": "vehicles,lane"})
    send = sender(bench, images, {"lens": camera})
    bench.wait(lambda: paths and paths[-1].poses and clouds and clouds[-1].width, send)
    assert np.frombuffer(clouds[-1].data, "<f4")[::3].min() > 3
    for kind in (TF, STANDARD_TOPICS[-1].type_name):
        if package := missing_package(kind):
            assert bench.wait(lambda: find(f"left out: {package} is not installed"))


def sender(bench, images, cameras):
    sent = []

    def send():
        sent.append(bench.node.get_clock().now().nanoseconds)
        for name, output in cameras.items():
            output.publish(bytes(frame(images[len(sent) % len(images)], sent[-1], name).data))

    return send


def test_our_vision_types_are_the_installed_ones(ros):
    import json

    pytest.importorskip("vision_msgs", reason="vision_msgs is not installed")
    from ament_index_python.packages import get_package_share_path

    from road_context_ros.io.messages.serialization import typestore

    for kind in (derived.type_name for derived in STANDARD_TOPICS[2:]):
        described = get_package_share_path("vision_msgs").parent / f"{kind}.json"
        if not described.exists():
            pytest.skip("this distro has no type hashes")
        hashes = json.loads(described.read_text())["type_hashes"]
        assert {"type_name": kind, "hash_string": typestore().hash_rihs01(kind)} in hashes


def test_cameras_in_namespaces_give_positions_in_one_base_frame(bench, images):
    tf = pytest.importorskip("tf2_msgs.msg", reason="tf2_msgs is not installed")
    vision = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not installed")
    from rclpy.qos import DurabilityPolicy, QoSProfile
    from sensor_msgs.msg import CameraInfo, Image

    once = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    places = {"rear": (-1.0, math.pi, (-16, 0.4)), "left": (1.0, math.pi / 2, (1.4, 15))}
    cameras, heard = {}, {}
    for name, (x, yaw, _) in places.items():
        for message in mounting(name, x, yaw):
            bench.node.create_publisher(tf.TFMessage, "/tf_static", once).publish(
                bytes(message.data)
            )
        info = bench.node.create_publisher(CameraInfo, f"{name}/{FRONT_INFO.topic}", once)
        info.publish(bytes(write_sample(calibration(SIZE)).data))
        cameras[name] = bench.node.create_publisher(Image, f"{name}/{FRONT.topic}", 1)
        heard[name] = bench.collect(vision.Detection3DArray, f"{name}/road_context/detections_3d")
        bench.start("vehicles", namespace=name)

    def has_a_car_at(arrays, place):
        for body in arrays[-1].detections if arrays else ():
            centre, turn = body.bbox.center.position, body.bbox.center.orientation
            inward = np.exp(2j * math.atan2(turn.z, turn.w)) * body.bbox.size.x / 2
            if abs(complex(centre.x, centre.y) - inward - complex(*place)) < 2:
                return arrays[-1].header.frame_id == "base_link"
        return False

    send = sender(bench, images, cameras)
    assert bench.wait(lambda: all(has_a_car_at(heard[n], places[n][2]) for n in places), send)


def test_a_users_detector_needs_no_images(bench):
    vision = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not installed")
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import CameraInfo

    find, heard = (
        bench.diagnostics(),
        bench.collect(vision.Detection2DArray, STANDARD_TOPICS[2].topic),
    )
    info = bench.node.create_publisher(CameraInfo, FRONT_INFO.topic, 1)
    boxes = bench.node.create_publisher(
        vision.Detection2DArray, DETECTIONS.topic, qos_profile_sensor_data
    )
    bench.start("vehicles", {"camera_height": CAMERA_HEIGHT})
    car = vision.Detection2D(results=[vision.ObjectHypothesisWithPose()])
    car.results[0].hypothesis.class_id, car.results[0].hypothesis.score = "car", 0.9
    car.bbox.center.position.x, car.bbox.center.position.y = 320.0, 210.0
    car.bbox.size_x, car.bbox.size_y = 60.0, 50.0

    def send():
        info.publish(bytes(write_sample(calibration(SIZE)).data))
        array = vision.Detection2DArray(detections=[car])
        array.header.stamp, array.header.frame_id = bench.node.get_clock().now().to_msg(), "lens"
        boxes.publish(array)

    bench.wait(lambda: heard and heard[-1].detections and find("detections input: OK"), send)
    assert (heard[-1].header.frame_id, heard[-1].detections[0].bbox) == ("lens", car.bbox)
