import random
from functools import cache

import av
import cv2
import numpy as np
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.core.streams import COMPRESSED_IMAGE, COMPRESSED_VIDEO, FFMPEG_PACKET, FRONT
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.camera_frames import camera_frames
from road_context_ros.io.messages.samples import SampleReader
from road_context_ros.io.messages.serialization import SerializedMessage, build, header_message

START, PERIOD, COUNT, GROUP = 10**18, 40_000_000, 40, 10
X265 = "keyint=10:scenecut=0:log-level=0:pools=none:frame-threads=1"
X264 = "keyint=10:scenecut=0:threads=1"
ENCODERS = {
    "h264": ("libx264", {"preset": "ultrafast", "tune": "zerolatency", "x264-params": X264}),
    "h264 high": ("libx264", {"x264-params": f"{X264}:bframes=0:cqm=jvt:slices=2"}),
    "h264 B-frames": ("libx264", {"x264-params": f"{X264}:bframes=2:b-adapt=0"}),
    "h264 refresh": ("libx264", {"tune": "zerolatency", "x264-params": f"{X264}:intra-refresh=1"}),
    "hevc": ("libx265", {"preset": "ultrafast", "tune": "zerolatency", "x265-params": X265}),
    "hevc B-frames": ("libx265", {"preset": "ultrafast", "x265-params": X265}),
}
TEXTURE = cv2.resize(np.random.default_rng(0).integers(256, size=(8, 30, 3), dtype="u1"), (300, 64))


def scene(number):
    return np.ascontiguousarray(TEXTURE[:, 3 * number : 3 * number + 160])


@cache
def packets(encoder):
    """Each packet's frame number and data, in the order of decoding."""
    name, options = ENCODERS[encoder]
    codec = av.CodecContext.create(name, "w")
    codec.width, codec.height, codec.pix_fmt, codec.options = 160, 64, "yuv420p", options
    made = []
    for number in range(COUNT):
        frame = av.VideoFrame.from_ndarray(scene(number), "bgr24").reformat(format="yuv420p")
        frame.pts = number
        made += codec.encode(frame)
    return [(packet.pts, bytes(packet)) for packet in made + codec.encode()]


def message(kind, encoding, number, data):
    header = header_message(START + number * PERIOD, "lens")
    packet = {"width": 160, "height": 64, "pts": number, "flags": 0, "is_bigendian": False}
    fields = {
        COMPRESSED_IMAGE: {"header": header, "format": encoding},
        COMPRESSED_VIDEO: {"timestamp": header.stamp, "frame_id": "lens", "format": encoding},
        FFMPEG_PACKET: {"header": header, "encoding": encoding, **packet},
    }
    return SerializedMessage.of(build(kind, data=np.frombuffer(data, np.uint8), **fields[kind]))


def decoded(sent, encoding, kind=COMPRESSED_IMAGE):
    reader, images = SampleReader(FRONT), {}
    for number, data in sent:
        try:
            frame = reader.read(message(kind, encoding, number, data))
            images[(frame.stamp - START) // PERIOD] = frame.image.bgr
        except InputError:
            continue
        assert frame.frame_id == "lens"
    return images


@pytest.mark.parametrize(
    ("kind", "encoder", "encoding"),
    [
        (COMPRESSED_IMAGE, "h264", "H264"),
        (COMPRESSED_IMAGE, "hevc B-frames", "hevc"),
        (COMPRESSED_VIDEO, "hevc", "h265"),
        (FFMPEG_PACKET, "h264 B-frames", "libx264"),
        (FFMPEG_PACKET, "h264 high", "h264;yuv420p;bgr8;bgr8"),
        (FFMPEG_PACKET, "hevc", "hevc_nvenc"),
    ],
)
def test_each_frame_comes_in_order_with_its_own_stamp(kind, encoder, encoding):
    images = decoded(packets(encoder), encoding, kind)
    assert list(images) == list(range(len(images)))
    assert len(images) >= COUNT - 2 * ("B-frames" in encoder)
    for number, bgr in images.items():
        assert min(range(COUNT), key=lambda n: cv2.absdiff(bgr, scene(n)).mean()) == number


@pytest.mark.parametrize("encoder", ENCODERS)
def test_no_broken_picture_follows_a_late_start_or_a_loss(encoder):
    sent = packets(encoder)
    whole = decoded(sent, encoder)
    for lost in [range(4), *([n] for n in range(1, 13)), range(3, 12)]:
        images = decoded([p for n, p in enumerate(sent) if n not in lost], encoder)
        assert [n for n, bgr in images.items() if not np.array_equal(bgr, whole[n])] == [], lost
        assert images.keys() >= {
            n for n in whole if n >= (3 if "refresh" in encoder else 2) * GROUP
        }


@pytest.mark.parametrize("encoder", ["h264 high", "hevc"])
def test_any_damage_decodes_or_is_refused_and_passes(encoder):
    chance, whole = random.Random(0), decoded(packets(encoder), encoder)
    for _ in range(30):
        sent = [(number, bytearray(data)) for number, data in packets(encoder)[: GROUP + 2]]
        _, data = sent[chance.choice([0, chance.randrange(GROUP)])]
        data[chance.randrange(min(len(data), 60))] = chance.randrange(256)
        del data[chance.choice([len(data), chance.randrange(len(data))]) :]
        assert np.array_equal(decoded(sent, encoder)[GROUP + 1], whole[GROUP + 1])


def test_another_codec_is_refused_by_name():
    with pytest.raises(InputError, match=r"'av1' is not H\.264"):
        SampleReader(FRONT).read(message(COMPRESSED_VIDEO, "av1", 0, b"\0"))


def test_frames_that_are_passed_over_in_a_bag_are_still_decoded(tmp_path):
    with bag_writer(tmp_path / "bag") as write:
        for number, data in packets("h264")[4:]:
            sent = message(FFMPEG_PACKET, "libx264", number, data)
            write("camera/front/image_raw/ffmpeg", START + number * PERIOD, sent)
    frames = list(camera_frames(tmp_path / "bag", FRONT, {}))
    assert len(frames) == COUNT - GROUP
    assert np.array_equal(frames[7].image().bgr, decoded(packets("h264"), "h264")[GROUP + 7])
