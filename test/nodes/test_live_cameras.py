"""Cameras as they are sold: a real RTSP server, and H.264 on a topic."""

import array
import subprocess
import time
from contextlib import closing
from itertools import islice, pairwise
from pathlib import Path

import av
import pytest

from road_context_ros.core.addresses import is_live, without_password
from road_context_ros.core.errors import InputError
from road_context_ros.core.streams import FRONT
from road_context_ros.io.live_cameras import CameraClock, live_frames

PASSWORD = "hunter2"
SYSTEM_PYTHON = Path("/usr/bin/python3")
H264 = ("x264enc tune=zerolatency speed-preset=ultrafast key-int-max=10", "rtph264pay")
MJPEG = ("jpegenc", "rtpjpegpay")


class Camera:
    def __init__(self, codec):
        self.codec, self.port = codec, "0"

    def start(self):
        script = Path(__file__).with_name("rtsp_server.py")
        command = [SYSTEM_PYTHON, "-I", script, *self.codec, self.port, PASSWORD]
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={})
        self.port = self.server.stdout.readline().strip()
        self.address = f"rtsp://admin:{PASSWORD}@127.0.0.1:{self.port}/road"

    def stop(self):
        self.server.kill()
        self.server.communicate()


@pytest.fixture
def camera(request):
    camera = Camera(getattr(request, "param", H264))
    if SYSTEM_PYTHON.exists():
        camera.start()
    if camera.port in ("", "0"):
        pytest.skip("needs gir1.2-gst-rtsp-server-1.0 and GStreamer's base, good and ugly plugins")
    yield camera
    camera.stop()


def within_a_minute(frames):
    deadline = time.monotonic() + 60
    for frame in frames:
        assert time.monotonic() < deadline
        if frame:
            yield frame


@pytest.mark.parametrize("camera", [H264, MJPEG], indirect=True, ids=["h264", "mjpeg"])
def test_frames_come_whole_and_on_this_computers_clock(camera):
    began = time.time_ns()
    with closing(live_frames({FRONT: camera.address}, print, 0.1)) as coming:
        frames = list(islice(within_a_minute(coming), 5))
    stamps = [began, *(frame.stamp for frame in frames), time.time_ns()]
    assert all(earlier < later for earlier, later in pairwise(stamps))
    bgr = frames[-1].image.bgr
    assert bgr.shape == (240, 320, 3)
    assert bgr[50, 300].tolist() == pytest.approx([255, 0, 0], abs=20)  # The last colour bar.


def test_a_wrong_password_is_named_and_not_shown(camera):
    address = camera.address.replace(PASSWORD, "letmein")
    with pytest.raises(InputError, match="refuses the user name or password") as refusal:
        next(within_a_minute(live_frames({FRONT: address}, print, 0.1)))
    assert "letmein" not in str(refusal.value)


def test_a_device_that_is_not_plugged_in_is_waited_for(tmp_path):
    told = []
    with closing(live_frames({FRONT: str(tmp_path / "video0")}, told.append, 0.01)) as coming:
        assert next(frame for frame in coming if told) is None
    assert told == [f"{tmp_path / 'video0'}: No such file or directory; trying again"]


def test_the_player_reconnects_and_keeps_the_password_to_itself(bench, camera):
    from rcl_interfaces.srv import GetParameters
    from rosgraph_msgs.msg import Clock
    from sensor_msgs.msg import Image

    front, cabin = "camera/front/image_raw", "camera/cabin/image_raw"
    images, ticks = bench.collect(Image, cabin), bench.collect(Clock, "/clock")
    swapped = ("-r", f"{front}:={cabin}", "-r", f"{cabin}:={front}")
    player = bench.start("player", {"bag": camera.address}, *swapped)
    bench.wait(lambda: images)
    camera.stop()
    bench.wait(lambda: "trying again" in player.output())
    ticks.clear()
    bench.wait(lambda: len(ticks) > 10)
    images.clear()
    camera.start()
    bench.wait(lambda: len(images) > 5)
    shown = bench.call(GetParameters, "player/get_parameters", names=["bag"]).values[0]
    assert shown.string_value == f"rtsp://127.0.0.1:{camera.port}/road"
    assert PASSWORD not in player.output()


def test_a_node_joins_h264_midway_and_decodes_the_frames_that_it_skips(bench, road):
    from road_context_ros.msg import RoadType
    from sensor_msgs.msg import CompressedImage

    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt = 640, 360, "yuv420p"
    codec.options = {"preset": "ultrafast", "tune": "zerolatency", "g": "15", "threads": "1"}
    publisher = bench.node.create_publisher(CompressedImage, f"{FRONT.topic}/compressed", 100)
    heard = bench.collect(RoadType, "road_context/road_type")
    bench.start("road_type", {"road_type.stale_after": 60})
    bench.wait(publisher.get_subscription_count)
    for number in range(29):
        frame = av.VideoFrame.from_ndarray(road(travelled=float(number % 3)), "bgr24")
        (packet,) = codec.encode(frame.reformat(format="yuv420p"))
        message = CompressedImage(format="h264", data=array.array("B", bytes(packet)))
        message.header.stamp.sec, message.header.stamp.nanosec = 100, number * 33_000_000
        if number >= 5:
            publisher.publish(message)
    bench.wait(lambda: any(answer.header.stamp.nanosec >= 0.8e9 for answer in heard))
    assert all(a.status == RoadType.STATUS_OK and a.header.stamp.nanosec >= 0.49e9 for a in heard)


def test_a_bag_in_shared_memory_is_no_device():
    live = ["/dev/video0", "/dev/front_camera", "/dev/v4l/by-id/usb-0", "rtsps://camera/a"]
    assert list(filter(is_live, [*live, "/dev/shm/drive", "rtsp.mp4"])) == live


def test_network_jitter_stays_out_of_the_stamps():
    clock, delays = CameraClock(), [0, 30, 5, 80, 41, 2]
    stamps = [clock.stamp(n * 40e6, 10**12 + n * 40e6 + ms * 1e6) for n, ms in enumerate(delays)]
    assert [b - a for a, b in pairwise(stamps)] == pytest.approx([40e6] * 5, rel=0.01)


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:hunter2@camera:554/live",
        "RTSP://admin:p@ss/hunter2 @camera:554",
        "rtsp:/admin:hunter2@camera:554/live",
        "rtsp://camera:554/user=admin&password=hunter2&channel=1",
        "http://camera:554/video.cgi?user=admin&pwd=hunter2",
    ],
)
def test_no_form_of_login_is_shown(address):
    shown = without_password(f"{address}: no answer")
    assert PASSWORD not in shown
    assert "camera:554" in shown
    assert shown.endswith(" no answer")
