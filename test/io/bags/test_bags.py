import tempfile

import numpy as np
import pytest
import zstandard
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from road_context_ros.core.errors import InputError
from road_context_ros.core.streams import CABIN, FRONT, IMAGE
from road_context_ros.io.bags.reader import Bag
from road_context_ros.io.messages.images import image_message
from road_context_ros.io.messages.serialization import SerializedMessage, header_message, typestore
from road_context_ros.io.sources import ReadOptions, open_recording
from road_context_ros.registry import TASKS, streams_of

COUNT = 12
MUTATIONS = 100
PLUGINS = pytest.mark.parametrize("plugin", StoragePlugin)


def write_bag(path, topics=("/cam",), plugin=StoragePlugin.MCAP, compression=CompressionMode.NONE):
    """Each image is 360 kB of one grey level, which is its topic's index."""
    writer = Writer(path, version=8, storage_plugin=plugin)
    writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        links = {}
        for stamp in range(1, COUNT + 1):
            for level, topic in enumerate(topics):
                pixels = np.full((300, 400, 3), level, np.uint8)
                jpeg = topic.endswith("compressed")
                message = image_message(header_message(stamp, ""), pixels, compressed=jpeg)
                if "depth" in topic:
                    message.encoding = "16UC1"
                serialized = SerializedMessage.of(message)
                if topic not in links:
                    links[topic] = writer.add_connection(
                        topic, serialized.type, typestore=typestore()
                    )
                writer.write(links[topic], stamp, serialized.data)
    return path


def read(path, tasks=TASKS, **topics):
    recording = open_recording(path, ReadOptions(wanted=streams_of(tasks), topics=topics))
    return [record.sample() for record in recording.records()]


def levels(samples):
    return {sample.stream: sample.image.bgr[0, 0, 0] for sample in samples}


@PLUGINS
@pytest.mark.parametrize(
    "mode", [CompressionMode.NONE, CompressionMode.FILE, CompressionMode.MESSAGE]
)
def test_every_storage_gives_every_frame(tmp_path, plugin, mode):
    bag = write_bag(tmp_path / "my bag", plugin=plugin, compression=mode)
    assert [sample.stamp for sample in read(bag)] == list(range(1, COUNT + 1))


@PLUGINS
def test_a_power_loss_keeps_what_was_written(tmp_path, plugin, caplog):
    bag = write_bag(tmp_path / "bag", plugin=plugin)
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    stamps = [sample.stamp for sample in read(bag)]
    assert stamps == list(range(1, len(stamps) + 1))
    assert COUNT / 2 <= len(stamps) < COUNT
    assert "cut off or damaged" in caplog.text


@pytest.mark.parametrize("kept", [1, 0.7])
def test_a_ros_1_bag_whole_and_cut_off(tmp_path, kept, caplog):
    path = tmp_path / "old.bag"
    with rosbag1.Writer(path) as writer:
        link = writer.add_connection("/cam", IMAGE, typestore=get_typestore(Stores.ROS1_NOETIC))
        for stamp in range(1, COUNT + 1):
            serialized = SerializedMessage.of(
                image_message(header_message(stamp, ""), np.ones((300, 400, 3), np.uint8))
            )
            writer.write(link, stamp, typestore().cdr_to_ros1(serialized.data, IMAGE))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    samples = read(path)
    assert [sample.stamp for sample in samples] == list(range(1, (COUNT if kept == 1 else 6) + 1))
    assert levels(samples) == {FRONT: 1}
    assert ("cut off" in caplog.text) == (kept < 1)


@pytest.mark.parametrize(
    ("topics", "expected"),
    [
        (["/anything"], {FRONT: 0}),
        (["/cabin_cam/image"], {CABIN: 0}),
        (["/depth/image", "/color/image"], {FRONT: 1}),
        (["/cam", "/cam/compressed"], {FRONT: 0}),
        (["/interior/image", "/front/image"], {CABIN: 0, FRONT: 1}),
        (["/rear", "/car/camera/front/image_raw/compressed"], {FRONT: 1}),
    ],
)
def test_cameras_are_found_without_flags(tmp_path, topics, expected):
    assert levels(read(write_bag(tmp_path / "bag", topics))) == expected


def test_the_only_camera_serves_the_only_task(tmp_path):
    assert levels(read(write_bag(tmp_path / "bag"), ["driver"])) == {CABIN: 0}


def test_a_cabin_camera_is_never_guessed_to_be_the_front(tmp_path):
    with pytest.raises(InputError, match="no colour or grey camera"):
        read(write_bag(tmp_path / "bag", ["/cabin/image"]), ["road_type"])


def test_doubt_lists_the_cameras_and_a_flag_settles_it(tmp_path):
    bag = write_bag(tmp_path / "bag", ["/left", "/right"])
    with pytest.raises(InputError, match="--front TOPIC: /left, /right"):
        read(bag)
    assert levels(read(bag, front="right")) == {FRONT: 1}
    with pytest.raises(InputError, match="no front topic /up; those that fit: /left, /right"):
        read(bag, front="/up")


@pytest.mark.parametrize("name", ["a.bag", "a.db3", "a.mcap", "a.mcap.zstd", "a.mp4"])
@pytest.mark.parametrize("content", [b"", b"not what its name says" * 99])
def test_a_false_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "task", "count"),
    [
        ("ros1_realsense_depth_color.bag", "lane", 1),
        ("ros2_db3_tiny_images", "lane", 3),
    ],
)
def test_bags_written_by_others_give_every_frame(real_data, name, task, count):
    samples = read(real_data / "bags" / name, [task])
    assert sum(sample.stream is FRONT for sample in samples) == count


@pytest.mark.parametrize(
    ("name", "messages"),
    [
        ("ros1_compressed_depth.bag", 1),
        ("ros1_navsatfix_imu_laser.bag", 4093),
        ("ros1_turtlesim_bz2.bag", 8647),
        ("ros2_db3_ars548_radar_packets", 2),
        ("ros2_db3_split", 6074),
        ("ros2_db3_v2_imu", 4695),
        ("ros2_db3_v8_service_events", 10),
        ("ros2_db3_zstd", 6),
        ("ros2_mcap_split", 6074),
        ("ros2_mcap_zstd", 6),
    ],
)
def test_bags_written_by_others_are_read_whole_and_have_no_camera(real_data, name, messages):
    bag = Bag(real_data / "bags" / name)
    assert (sum(1 for _ in bag.read(bag.topics)), list(bag.notices)) == (messages, [])
    with pytest.raises(InputError, match="has no colour or grey camera"):
        read(bag.path)


def stored_file(bag):
    return next(file for file in bag.iterdir() if file.name != "metadata.yaml")


@PLUGINS
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("kept", [0, 20])
def test_a_lost_file_costs_only_its_own_messages(tmp_path, plugin, packed, kept):
    file = stored_file(write_bag(tmp_path / "whole", plugin=plugin))
    content = zstandard.compress(file.read_bytes()) if packed else file.read_bytes()
    (tmp_path / "split").mkdir()
    for number, part in enumerate([content, content[:kept], content]):
        (tmp_path / f"split/a_{number}{file.suffix}{'.zstd' * packed}").write_bytes(part)
    bag = Bag(tmp_path / "split")
    assert len(list(bag.read(["/cam"]))) == 2 * COUNT
    assert "a_1" in next(iter(bag.notices))


@pytest.mark.parametrize("cut", [None, "copy", "packed"])
def test_a_copy_beside_its_zstd_is_read_once_and_unpacked_once(tmp_path, cut, monkeypatch):
    bag = write_bag(tmp_path / "bag", compression=CompressionMode.FILE)
    packed = stored_file(bag)
    with zstandard.open(packed) as file:
        packed.with_suffix("").write_bytes(file.read(999 if cut == "copy" else -1))
    if cut == "packed":
        packed.write_bytes(packed.read_bytes()[:99])
    opened, unpack = [], zstandard.open
    monkeypatch.setattr(zstandard, "open", lambda path: opened.append(path) or unpack(path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert [sample.stamp for sample in read(bag)] == list(range(1, COUNT + 1))
    assert (opened, list(tmp_path.iterdir())) == ([packed], [bag])


def test_what_is_left_out_is_named(tmp_path, caplog):
    bag = write_bag(tmp_path / "bag", ["/rear", "/camera/front/image_raw"])
    (bag / "dashcam.mp4").touch()
    read(bag)
    assert "left out /rear" in caplog.text
    assert "left out dashcam.mp4" in caplog.text


def small_bag(folder, kind):
    image = image_message(header_message(1, ""), np.ones((8, 8, 3), np.uint8))
    data = SerializedMessage.of(image).data
    if kind == "ros1":
        writer, store = rosbag1.Writer(folder / "a.bag"), get_typestore(Stores.ROS1_NOETIC)
        data = typestore().cdr_to_ros1(data, IMAGE)
    else:
        plugin = StoragePlugin.SQLITE3 if kind == "sqlite" else StoragePlugin.MCAP
        writer, store = Writer(folder / "a", version=8, storage_plugin=plugin), typestore()
        if kind == "zstd":
            writer.set_compression(CompressionMode.FILE, CompressionFormat.ZSTD)
    with writer:
        link = writer.add_connection("/cam", IMAGE, typestore=store)
        for stamp in range(COUNT):
            writer.write(link, stamp, data)
    return folder / "a.bag" if kind == "ros1" else stored_file(folder / "a")


@pytest.mark.parametrize("kind", ["ros1", "sqlite", "mcap", "zstd"])
def test_a_mutated_bag_gives_samples_or_a_cause(tmp_path, kind):
    file, random = small_bag(tmp_path, kind), np.random.default_rng(0)
    whole, survived = np.frombuffer(file.read_bytes(), np.uint8), 0
    for _ in range(MUTATIONS):
        content = whole[: random.integers(len(whole) * 4)].copy()
        # Most of a database, and of a ROS 1 bag's header, is padding.
        places = np.flatnonzero((content != 0) & (content != ord(" ")))
        if len(places):
            content[random.choice(places, 3) + random.integers(-3, 1, 3)] = random.integers(
                0, 256, 3
            )
        file.write_bytes(content.tobytes())
        try:
            survived += len(read(file, ["lane"])) > 0
        except InputError as error:
            assert not str(error).rstrip().endswith(":")  # noqa: PT017
    assert 0 < survived < MUTATIONS
