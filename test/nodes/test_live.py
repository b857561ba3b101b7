"""Nodes against publishers that behave as real ones do, well and badly."""

import array
import itertools
import re

import cv2
import numpy as np
import pytest

from road_context_ros.core.results import CollisionWarning, Road
from road_context_ros.core.status import Status
from road_context_ros.demo.simulated import CAMERA_HEIGHT, calibration
from road_context_ros.inference.model_folder import SHIPPED
from road_context_ros.io.messages.radar import cloud_message
from road_context_ros.io.messages.results import write_result
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.messages.serialization import SerializedMessage, header_message, stamp_of
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.scenery.radar import simulate_scan
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose
from road_context_ros.viz.captions import BLUE

msg = pytest.importorskip(
    "road_context_ros.msg", reason="the package is not built; use scripts/test"
)

from builtin_interfaces.msg import Time
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Bool
from visualization_msgs.msg import MarkerArray

FRONT = "camera/front/image_raw"


class Camera:
    def __init__(self, bench, images, topic=FRONT, qos=10):
        self.node, self.publisher = bench.node, bench.node.create_publisher(Image, topic, qos)
        self.images = itertools.cycle([self.image(bgr) for bgr in images])

    @staticmethod
    def image(bgr):
        height, width, _ = bgr.shape
        data = array.array("B", bgr.tobytes())
        return Image(height=height, width=width, step=3 * width, encoding="bgr8", data=data)

    def send(self):
        image = next(self.images)
        image.header.stamp, image.header.frame_id = self.node.get_clock().now().to_msg(), "lens"
        self.publisher.publish(image)
        return image.header.stamp


@pytest.fixture
def highway(road):
    return [road(Road.HIGHWAY, 2.0 * index) for index in range(11)]


def says(results, **fields):
    return lambda: results and all(getattr(results[-1], k) == v for k, v in fields.items())


def test_a_camera_that_is_late_stops_and_returns_with_another_qos(bench, highway):
    find, results = bench.diagnostics(), bench.collect(msg.RoadType, "road_context/road_type")
    bench.start("road_type")
    silence = bench.wait(lambda: find(f"no input on {bench.namespace}/{FRONT}"))
    assert (silence.level, silence.message[-16:]) == (silence.ERROR, "publishers: none")

    bench.wait(says(results, road_type=msg.RoadType.UNKNOWN, status=msg.RoadType.STATUS_STALE))

    camera = Camera(bench, highway)
    bench.wait(lambda: find("bench (sensor_msgs/msg/Image, reliable, volatile)"))
    bench.wait(says(results, road_type=msg.RoadType.HIGHWAY), camera.send)
    assert results[-1].header.frame_id == "lens"
    bench.node.destroy_publisher(camera.publisher)
    bench.wait(says(results, road_type=msg.RoadType.UNKNOWN, status=msg.RoadType.STATUS_STALE))

    large = [cv2.resize(bgr, (1280, 720)) for bgr in highway]
    camera = Camera(bench, large, qos=qos_profile_sensor_data)
    bench.wait(says(results, road_type=msg.RoadType.HIGHWAY), camera.send)
    healthy = bench.wait(lambda: find("front input: OK"), camera.send)
    assert {"rate (Hz)", "dropped"} <= {pair.key for pair in healthy.values}


@pytest.fixture
def following(bench):
    """A camera 0.4 m left of its lane's centre and 15 m behind a car."""
    scene, pose = Scene(Road.HIGHWAY), Pose(offset=0.4)
    return Camera(bench, [stage_road(scene, n, (640, 360), pose, 15).pixels for n in range(12)])


def test_a_camera_info_published_once_before_the_node_gives_metres_for_good(bench, following):
    find, results = bench.diagnostics(), bench.collect(msg.Lane, "road_context/lane")
    once = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    info = bench.node.create_publisher(CameraInfo, "camera/front/camera_info", once)
    info.publish(bytes(write_sample(calibration((640, 360))).data))
    bench.start("lane")
    bench.wait(lambda: find("camera_info input: OK"), following.send)
    bench.wait(says(results, valid=True, approximate=True), following.send)

    height = [Parameter("camera_height", value=CAMERA_HEIGHT).to_parameter_msg()]
    assert bench.call(SetParameters, "lane/set_parameters", parameters=height).results[0].successful
    bench.wait(says(results, valid=True, approximate=False), following.send)
    assert (results[-1].offset, results[-1].width) == pytest.approx((0.4, 3.6), abs=0.25)
    assert results[-1].header.frame_id == "base_link"


def test_a_drivers_camera_info_with_each_frame_gives_the_distance(bench, following):
    results = bench.collect(msg.Vehicles, "road_context/vehicles")
    info = bench.node.create_publisher(
        CameraInfo, "camera/front/camera_info", qos_profile_sensor_data
    )
    bench.start("vehicles", {"camera_height": CAMERA_HEIGHT, "camera_x": 2.0})

    def send():
        info.publish(bytes(write_sample(calibration((640, 360))).data))
        following.send()

    bench.wait(lambda: sum(not result.approximate for result in results) > 5, send)
    ahead = min(results[-1].vehicles, key=lambda vehicle: abs(vehicle.position.y))
    assert (ahead.position.x, ahead.position.y) == (
        pytest.approx(17, abs=2),
        pytest.approx(-0.4, abs=0.3),
    )


def test_a_malformed_image_is_counted_and_the_node_lives(bench, highway):
    find, results = bench.diagnostics(), bench.collect(msg.NarrowingLevel, "road_context/narrowing")
    bench.start("narrowing")
    camera, short = Camera(bench, highway), Image(height=99, width=99, step=297, encoding="rgb8")
    status = bench.wait(lambda: find("too few for 99x99"), lambda: camera.publisher.publish(short))
    assert int(next(pair.value for pair in status.values if pair.key == "malformed")) > 0
    bench.wait(says(results, level=msg.NarrowingLevel.LEVEL_1), camera.send)


def test_a_bad_parameter_or_model_is_refused_while_the_node_runs_on(bench, highway):
    results, camera = bench.collect(msg.RoadType, "road_context/road_type"), Camera(bench, highway)
    bench.start("front_camera", {"tasks": "road_type", "road_type.highway_speed": 20})
    bench.wait(says(results, advised_speed=20), camera.send)

    def change(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return bench.call(
            SetParameters, "front_camera/set_parameters", parameters=parameters
        ).results[0]

    assert "model for driver" in change("road_type.model", str(SHIPPED / "driver")).reason
    assert not change("road_type.model", "~nobody/model").successful
    assert not change("road_type.highway_speed", 500).successful
    assert not change("road_type.highway_speed", "fast").successful
    assert change("road_type.model", str(SHIPPED / "road_type")).successful
    assert change("road_type.highway_speed", 25).successful
    bench.wait(says(results, advised_speed=25), camera.send)
    assert not bench.node.count_publishers("road_context/narrowing")


def test_the_papers_detector_and_lane_finder_run_live(
    bench, cli, highway, labelled_roads, tmp_path
):
    parameters = {"tasks": "vehicles,lane"}
    for task, method in (("vehicles", "hog-svm-grey"), ("lane", "linear-parabolic")):
        cli("train", task, labelled_roads, "--method", method, "--out", tmp_path / task)
        parameters[f"{task}.model"] = tmp_path / task
    lanes, camera = bench.collect(msg.Lane, "road_context/lane"), Camera(bench, highway)
    traffic = bench.collect(msg.Vehicles, "road_context/vehicles")
    bench.start("front_camera", parameters)
    bench.wait(says(lanes, valid=True), camera.send)
    assert bench.wait(says(traffic, status=0, image_width=640), camera.send)


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ({"driver.rate": -1}, "driver.rate must be from"),
        ({"driver.model": "gone"}, "gone/model.json"),
    ],
)
def test_a_bad_start_gets_one_line(bench, parameter, cause):
    process = bench.start("driver", parameter)
    bench.wait(lambda: process.poll() is not None)
    assert (process.returncode, process.output().count("\n")) == (1, 1)
    assert cause in process.output()


def test_a_parameter_file_has_its_typos_named_and_others_names_left_alone(bench, tmp_path):
    (tmp_path / "robot.yaml").write_text(
        "/**: {ros__parameters: {camera_hieght: 1.3, lane: {zzz: 1}, tasks: [lane, road_type],"
        " driver: {rate: 2.0}, activation: true, robot_description: x}}"
    )
    find = bench.diagnostics()
    process = bench.start("front_camera", {}, "--params-file", tmp_path / "robot.yaml")
    status = bench.wait(lambda: find("front_camera: parameters"))
    assert re.findall("no parameter '(.*?)'", status.message) == ["camera_hieght", "lane.zzz"]
    assert bench.wait(lambda: "did you mean camera_height?" in process.output())
    assert "not ours: robot_description\n" in process.output()


def test_a_broken_parameter_file_gets_one_line(bench, tmp_path):
    (tmp_path / "broken.yaml").write_text("rate: [")
    process = bench.start("passage", {}, "--params-file", tmp_path / "broken.yaml")
    bench.wait(lambda: process.poll() is not None)
    assert process.returncode == 1
    assert "broken.yaml" in process.output().splitlines()[-1]


def test_a_result_that_cannot_be_read_is_reported_and_the_visualizer_lives(bench):
    find, output = (
        bench.diagnostics(),
        bench.node.create_publisher(msg.Lane, "road_context/lane", 1),
    )
    bench.start("visualizer")
    status = bench.wait(lambda: find("errors"), lambda: output.publish(msg.Lane(status=200)))
    assert (status.level, "200" in status.message) == (status.ERROR, True)


@pytest.mark.parametrize("transport", ["raw", "compressed"])
def test_two_cameras_can_be_swapped(bench, transport):
    cabin, suffix = "camera/cabin/image_raw", "/compressed" * (transport == "compressed")
    find, swap = bench.diagnostics(), ("-r", f"{FRONT}:={cabin}", "-r", f"{cabin}:={FRONT}")
    bench.start("road_type", {"transport": transport}, *swap)
    status = bench.wait(lambda: find("front input"))
    assert (status.values[0].value, bench.node.count_subscribers(cabin + suffix)) == (
        f"{bench.namespace}/{cabin}{suffix}",
        1,
    )
    assert {pair.key: pair.value for pair in status.values}["dropped"] == "unknown"


def test_simulated_time_is_followed_without_a_callback_for_each_tick(bench):
    import rclpy

    from road_context_ros.nodes.sim_time import PolledClock

    node = PolledClock("polled", parameter_overrides=[Parameter("use_sim_time", value=True)])
    clock, output = node.get_clock(), bench.node.create_publisher(Clock, "/clock", 1)

    def tick(second):
        output.publish(Clock(clock=Time(sec=second)))
        rclpy.spin_once(node, timeout_sec=0.01)

    bench.wait(lambda: node.get_clock().now().nanoseconds == 5e9, lambda: tick(5))
    for _ in range(10):
        tick(6)
    assert clock.now().nanoseconds == 5e9
    assert bench.wait(lambda: node.get_clock().now().nanoseconds == 6e9)
    assert node.set_parameters([Parameter("use_sim_time", value=False)])[0].successful
    assert node.get_clock().now().nanoseconds > 1e18
    node.destroy_node()


def test_the_advice_on_lost_images_fits_the_middleware(monkeypatch):
    from road_context_ros.nodes.dds import large_image_advice

    assert "Fast DDS" not in large_image_advice("rmw_cyclonedds_cpp")
    for distro, variable in (("jazzy", "FASTRTPS"), ("kilted", "FASTDDS")):
        monkeypatch.setenv("ROS_DISTRO", distro)
        assert f"{variable}_DEFAULT_PROFILES_FILE=" in large_image_advice("rmw_fastrtps_cpp")


def test_a_lifecycle_manager_can_take_it_round_twice(bench, highway):
    results, camera = bench.collect(msg.RoadType, "road_context/road_type"), Camera(bench, highway)
    find = bench.diagnostics()
    bench.start("road_type", {"autostart": False})
    bench.wait(lambda: find("not active"))

    def go(*names):
        for name in names:
            transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
            assert bench.call(ChangeState, "road_type/change_state", transition=transition).success

    for _ in range(2):
        results.clear()
        go("CONFIGURE", "ACTIVATE")
        bench.wait(says(results, road_type=msg.RoadType.HIGHWAY), camera.send)
        go("DEACTIVATE", "CLEANUP")
        bench.wait(lambda: not camera.publisher.get_subscription_count())


def test_a_loop_that_speaks_only_on_change_and_a_late_subscriber(bench):
    loop = bench.node.create_publisher(Bool, "gate/loop", 10)
    passages = bench.collect(msg.Passage, "road_context/passage")
    bench.start("passage")
    bench.wait(loop.get_subscription_count)
    for occupied, pauses in ((False, 30), (True, 50), (False, 0)):
        loop.publish(Bool(data=occupied))
        waited = itertools.count()
        bench.wait(lambda: next(waited) >= pauses)  # noqa: B023
    bench.wait(lambda: passages)
    kept = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    later = bench.collect(msg.Passage, "road_context/passage", kept)
    assert bench.wait(lambda: later) == passages
    assert passages[0].sensors == ["loop"]


def test_the_visualizer_draws_only_for_a_subscriber(bench, highway):
    find, front = bench.diagnostics(), Camera(bench, highway)
    cabin = Camera(bench, [render_cabin("safe", n / 5) for n in range(7)], "camera/cabin/image_raw")
    bench.start("visualizer", {"activation": True})
    bench.wait(lambda: find("visualizer: state: OK"))
    assert not front.publisher.get_subscription_count() + cabin.publisher.get_subscription_count()

    bench.start("front_camera")
    bench.start("driver")
    markers = bench.collect(MarkerArray, "road_context/markers")
    overlays = [bench.collect(Image, f"road_context/{n}/overlay", 1) for n in ("front", "cabin")]

    def drawn():
        texts = " ".join(marker.text for marker in markers[-1].markers) if markers else ""
        return "Highway" in texts and "Safe" in texts and all(overlays)

    bench.wait(drawn, lambda: (front.send(), cabin.send()))
    bench.wait(lambda: bench.node.count_subscribers("road_context/cabin/activation"))
    assert {marker.header.frame_id for marker in markers[-1].markers} == {"base_link"}
    assert [images[-1].width for images in overlays] == [960, 480]


def test_the_overlay_waits_for_a_frames_own_boxes_and_then_lets_them_go(bench, made):
    camera = Camera(bench, [np.zeros((540, 960, 3), np.uint8)])
    output = bench.node.create_publisher(msg.Vehicles, "road_context/vehicles", 10)
    warnings = bench.node.create_publisher(msg.CollisionWarning, "road_context/collision", 10)
    overlays = bench.collect(Image, "road_context/front/overlay", 10)
    markers = bench.collect(MarkerArray, "road_context/markers")
    bench.start("visualizer")
    sent = []

    def send_late():
        """Each frame's car is at another distance, and comes after the next frame."""
        sent.append((stamp_of(camera.send()), made.car(10 + len(sent) % 7)))
        for stamp, car in sent[-2:-1]:
            output.publish(bytes(write_result(made.traffic(car, stamp=stamp)).data))
            lead = CollisionWarning(stamp=stamp, status=Status.OK, track_id=car.track_id)
            warnings.publish(bytes(write_result(lead).data))

    def lowest_blue(image):
        blue = (np.reshape(image.data, (540, 960, 3))[:, 480] == BLUE[::-1]).all(axis=1)
        return np.flatnonzero(blue).max(initial=0)

    def boxed():
        return any(marker.ns == "vehicles" for marker in markers[-1].markers)

    bench.wait(
        lambda: markers and boxed() and sum(map(bool, map(lowest_blue, overlays))) > 9, send_late
    )
    for image in list(filter(lowest_blue, overlays))[-5:]:
        car = dict(sent)[stamp_of(image.header.stamp)]
        assert lowest_blue(image) == pytest.approx(car.box[3], abs=2)
    bench.wait(lambda: not (boxed() or lowest_blue(overlays[-1])), camera.send)


def test_radar_alone_answers_and_shows_in_rviz(bench):
    results = bench.collect(msg.RoadType, "road_context/road_type")
    markers = bench.collect(MarkerArray, "road_context/markers")
    radar = bench.node.create_publisher(PointCloud2, "radar/points", qos_profile_sensor_data)
    bench.start("road_type")
    bench.start("visualizer")
    random = np.random.default_rng(0)

    def send():
        scan = cloud_message(
            header_message(0, "radar"), simulate_scan(Road.HIGHWAY, random, ideal=True)
        )
        radar.publish(bytes(SerializedMessage.of(scan).data))

    bench.wait(says(results, road_type=msg.RoadType.HIGHWAY, sensors=["radar"]), send)
    bench.wait(
        lambda: markers and any(m.ns == "radar" and m.points for m in markers[-1].markers), send
    )


def test_a_flood_builds_no_queue(bench, highway):
    find, results = bench.diagnostics(), bench.collect(msg.RoadType, "road_context/road_type")
    bench.start("road_type", {"road_type.rate": 1000})
    camera = Camera(bench, highway)
    bench.wait(lambda: find("losing frames"), lambda: [camera.send() for _ in range(50)])
    sent = bench.node.get_clock().now().to_msg()
    bench.wait(says(results, status=msg.RoadType.STATUS_STALE))
    counts = {pair.key: pair.value for pair in find("front input").values}
    assert int(counts["dropped"]) > 0
    assert results[-1].header.stamp.sec >= sent.sec


def test_a_frozen_camera_recovers_unaided(bench, highway):
    find, results = bench.diagnostics(), bench.collect(msg.RoadType, "road_context/road_type")
    bench.start("road_type")
    bench.wait(lambda: find("the picture is frozen"), Camera(bench, highway[:1]).send)
    assert msg.RoadType.STATUS_FROZEN in [result.status for result in results]
    bench.wait(says(results, road_type=msg.RoadType.HIGHWAY), Camera(bench, highway).send)
