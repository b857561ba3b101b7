import shutil
import subprocess
import sys
from itertools import groupby

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Writer

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Side
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.streams import CABIN, FRONT, GPS
from road_context_ros.demo.simulated import CAMERA_HEIGHT, calibration
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.messages.serialization import (
    SerializedMessage,
    build,
    header_message,
    typestore,
)
from road_context_ros.io.videos import open_video
from road_context_ros.registry import FRONT_TASKS
from road_context_ros.scenery.cabin import render_cabin


def story(lines, task, key):
    return [value for value, _ in groupby(line[key] for line in lines if line["task"] == task)]


def images(video):
    return [record.sample().image.bgr for record in open_video(video, FRONT).records()]


def test_every_output_changes_in_the_simulated_drive(cli, drive_bag):
    lines = cli("process", drive_bag, "--json", "--set", f"camera_height={CAMERA_HEIGHT}").lines
    assert story(lines, "road_type", "label")[:3] == ["highway", "major", "unknown"]
    assert story(lines, "road_type", "label")[-2:] == ["city", "unknown"]
    assert story(lines, "narrowing", "label")[:4] == ["1", "2", "3", "unknown"]
    assert story(lines, "driver", "alert")[:5] == [0, 1, 2, 3, 0]
    assert story(lines, "passage", "sequence")[:3] == [1, 2, 3]
    assert story(lines, "lane", "lane_change")[:3] == [Side.NONE, Side.RIGHT, Side.NONE]
    assert Side.LEFT in story(lines, "lane", "departure_warning")
    seen = [line for line in lines if line["task"] == "vehicles" and line["vehicles"]]
    assert not any(line["approximate"] for line in seen)
    assert any((car["time_to_collision"] or 9) < 3 for line in seen for car in line["vehicles"])


def test_the_output_bag_stands_alone_and_holds_no_image(cli, drive_bag, tmp_path):
    lines = cli(
        "process", drive_bag, "--tasks", "driver,passage", "--json", "--out", tmp_path / "out"
    ).lines
    with AnyReader([tmp_path / "out"]) as reader:
        assert set(reader.topics) == {
            f"/road_context/{topic}" for topic in ("driver_state", "passage", "lane_counts")
        }
        stored = [reader.deserialize(data, link.msgtype) for link, _, data in reader.messages()]
    activities = [message.activity for message in stored if hasattr(message, "activity")]
    assert activities == [line["activity"] for line in lines if line["task"] == "driver"]


def test_the_output_bag_keeps_the_camera_info(cli, camera_bag, road, tmp_path):
    inputs = [("zed/camera_info", 0, calibration((640, 360))), ("zed/image", 0.1, road())]
    cli("process", camera_bag("in", inputs), "--tasks", "vehicles,lane", "--out", tmp_path / "out")
    with AnyReader([tmp_path / "out"]) as reader:
        stored = {c.topic: reader.deserialize(d, c.msgtype) for c, _, d in reader.messages()}
    info = stored["/camera/front/camera_info"]
    traffic, lane, centre = (
        stored[f"/road_context/{t}"] for t in ("vehicles", "lane", "lane/centre")
    )
    assert centre.poses
    assert (info.k[0], traffic.image_width, lane.valid) == (512, 640, True)


def test_the_video_has_every_frame_with_cards_on_it(cli, highway_video, tmp_path):
    assert cli("process", highway_video, "--video", tmp_path / "out.mp4").code == 0
    drawn, plain = images(tmp_path / "out.mp4"), images(highway_video)
    assert len(drawn) == len(plain)
    assert drawn[0][20:90, 20:220].mean() < 0.6 * plain[0][14:60, 14:146].mean()


def test_the_cabin_is_in_a_video_only_when_asked(cli, camera_bag, road, tmp_path):
    frames = [(CABIN.topic, 0, render_cabin("safe", 0)), (FRONT.topic, 0.1, 0 * road())]
    bag = camera_bag("both", frames)
    cli("process", bag, "--video", tmp_path / "plain.mp4")
    cli("process", bag, "--video", tmp_path / "asked.mp4", "--show-cabin")
    plain, asked = (images(tmp_path / f"{n}.mp4")[0][300:, 600:] for n in ("plain", "asked"))
    assert plain.max() < 10 < 100 < asked.max()


def test_a_cabin_on_the_front_input_is_blank_in_the_video(cli, camera_bag, road, tmp_path):
    bag = camera_bag(
        "mixed", [(FRONT.topic, 0, road()), (FRONT.topic, 0.1, render_cabin("safe", 0))]
    )
    outcome = cli("process", bag, "--tasks", "road_type", "--video", tmp_path / "out.mp4")
    shown, blank = (image[-150:, :, 0].std() for image in images(tmp_path / "out.mp4"))
    assert blank < 2 < shown
    assert "--show-cabin" in outcome.err


@pytest.mark.parametrize("flag", ["--out", "--csv", "--report", "--video"])
def test_overwrite_replaces_our_output_and_no_recording(cli, highway_video, tmp_path, flag):
    command = ("process", highway_video, "--tasks", "road_type", "--overwrite", flag)
    assert [cli(*command, tmp_path / "ours").code for _ in range(2)] == [0, 0]
    with Writer(tmp_path / "monday", version=8):
        pass
    (tmp_path / "monday.csv").write_text("time,loop\n0,0\n")
    for name in ("monday", "monday.csv"):
        assert "already exists" in cli(*command, tmp_path / name).err
    assert (tmp_path / "monday/monday.db3").exists()
    assert (tmp_path / "monday.csv").read_text() == "time,loop\n0,0\n"


def test_a_folders_videos_are_named(cli, road, tmp_path):
    (tmp_path / "clip.MP4").touch()
    assert "holds no bag and no pictures; left out clip.MP4" in cli("process", tmp_path).err
    cv2.imwrite(str(tmp_path / "clip.JPG"), road())
    assert "left out clip.MP4" in cli("process", tmp_path, "--tasks", "road_type").err


def test_a_gps_on_another_clock_places_the_results(cli, road, tmp_path):
    with bag_writer(tmp_path / "bag") as write:
        for fifth in range(1, 5):
            now = 1_700_000_000 * SECOND + fifth * SECOND // 5
            status = build("sensor_msgs/msg/NavSatStatus", status=0, service=1)
            fields = (header_message(now, ""), status, 60.0 + fifth, 10.0, 0.0, np.zeros(9), 0)
            fix = SerializedMessage.of(typestore().types[GPS.types[0]](*fields))
            for topic in ("ublox/fix", "gps/filtered")[: 1 + fifth % 2]:
                write(topic, now, fix)
            image = CameraImage.of(road(travelled=fifth))
            frame = Frame(stream=FRONT, stamp=fifth * SECOND // 5, image=image)
            write("cam", now + 1, write_sample(frame))
    outcome = cli("process", tmp_path / "bag", "--tasks", "narrowing", "--json")
    assert [line["latitude"] for line in outcome.lines] == [None, 62, 63, 64]
    assert "gps is /ublox/fix; left out /gps/filtered" in outcome.err
    assert "gps is stamped by another clock, 1700000000.0 s ahead" in outcome.err


def test_a_folder_plays_in_natural_order_past_a_damaged_image(cli, road, tmp_path):
    for number in (1, 2, 10):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), road(travelled=number) * (number < 10))
    (tmp_path / "frame3.png").write_bytes(b"damaged")
    outcome = cli("process", tmp_path, "--fps", 2, "--tasks", "road_type", "--json")
    assert [(line["stamp"], line["status"]) for line in outcome.lines] == [
        (0, 0),
        (0.5, 0),
        (1.5, 2),
    ]
    assert "frame3.png: not a picture" in outcome.err


def test_one_bad_input_does_not_stop_the_rest(cli, highway_video, tmp_path):
    outcome = cli("process", tmp_path / "gone.mp4", highway_video, "--json")
    assert outcome.code == 1
    assert f"road-context: {tmp_path / 'gone.mp4'}: No such file or directory\n" in outcome.err
    assert [sum(line["task"] == t for line in outcome.lines) for t in FRONT_TASKS[2:]] == [20] * 3


def test_nothing_usable_is_a_failure_and_leaves_no_output(cli, tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"damaged")
    assert cli("process", tmp_path, "--out", tmp_path / "out").code == 1
    assert [file.name for file in tmp_path.iterdir()] == ["a.jpg"]


def test_an_input_is_never_overwritten(cli, highway_video, tmp_path):
    video = shutil.copy(highway_video, tmp_path)
    assert "is an input" in cli("process", video, "--video", video, "--overwrite").err
    assert (tmp_path / highway_video.name).read_bytes() == highway_video.read_bytes()


def test_parameters_come_from_a_file_and_flags_win(cli, highway_video, tmp_path):
    (tmp_path / "p.yaml").write_text(
        "front_camera:\n ros__parameters:\n  use_sim_time: true\n"
        "  base_frame: chassis\n  road_type: {rate: 1, highway_speed: 9}"
    )
    flags = ("--params-file", tmp_path / "p.yaml", "--set", "road_type.highway_speed=25")
    lines = cli("process", highway_video, "--tasks", "road_type,lane", "--json", *flags).lines
    assert [line["advised_speed"] for line in lines if "advised_speed" in line] == [25, 25]
    assert lines[-1]["frame_id"] == "chassis"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set", "road_type.rate=0"], "road_type.rate must be from 0.1 to 1000"),
        (["--set", "road_type.rate=fast"], "must be of type float"),
        (["--set", "road_type.pace=1"], "no parameter 'road_type.pace'"),
        (["--set", "camera_height=2024-13-45"], "camera_height must be of type float"),
        (["--tasks", "weather"], "no task 'weather'"),
        (["--model", "nowhere"], "nowhere/model.json: No such file"),
    ],
)
def test_a_bad_option_gets_one_line(cli, highway_video, flags, cause):
    outcome = cli("process", highway_video, *flags)
    assert (outcome.code, outcome.err.count("\n")) == (1, 1)
    assert cause in outcome.err


def test_running_imports_neither_ros_nor_a_training_library(drive_bag):
    program = (
        "import sys; from road_context_ros.cli.main import main\n"
        "slow = [f'--set={task}.rate=1' for task in ('vehicles', 'lane', 'driver')]\n"
        "assert main(['process', sys.argv[1], *slow]) == 0\n"
        "print('loaded', *{'rclpy', 'torch', 'sklearn', 'scipy', 'onnx'} & set(sys.modules))"
    )
    out = subprocess.check_output([sys.executable, "-c", program, drive_bag], text=True)
    assert out.splitlines()[-1] == "loaded"
