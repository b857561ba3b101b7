import numpy as np
import pytest
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from road_context_ros.core.errors import InputError
from road_context_ros.core.streams import CABIN, FRONT, IMAGE
from road_context_ros.io.messages.images import image_message
from road_context_ros.io.messages.serialization import SerializedMessage, header_message, typestore
from road_context_ros.io.sources import ReadOptions, open_recording
from road_context_ros.registry import TASKS, streams_of

COUNT = 12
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


def test_bags_written_by_others_give_results_or_a_cause(real_data, cli):
    for bag in sorted(real_data.glob("bags/ros*")):
        outcome = cli("process", bag, "--json")
        assert outcome.lines if outcome.code == 0 else f"road-context: {bag}: " in outcome.err
