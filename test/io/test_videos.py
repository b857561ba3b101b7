import random
import struct
from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.core.streams import FRONT
from road_context_ros.io.videos import open_video, video_writer

STAMPS = [0, 40_000_000, 50_000_000, 300_000_000]


def film(path):
    """Uneven stamps, and a bright left half."""
    with video_writer(path) as write:
        for stamp in STAMPS:
            write(
                stamp,
                np.repeat([255, 0], 32).astype(np.uint8)[:, None] * np.ones((32, 1, 3), np.uint8),
            )
    return path


def frames(path):
    return [record.sample() for record in open_video(path, FRONT).records()]


def test_a_variable_frame_rate_keeps_its_stamps(tmp_path):
    assert [frame.stamp for frame in frames(film(tmp_path / "a:b.mp4"))] == STAMPS


def test_a_phones_rotation_is_applied(tmp_path):
    path = film(tmp_path / "phone.mp4")
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    quarter_turn_clockwise = (0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    data[matrix : matrix + 36] = struct.pack(">9i", *quarter_turn_clockwise)
    path.write_bytes(data)
    bgr = frames(path)[0].image.bgr
    assert bgr.shape == (64, 32, 3)
    assert bgr[:30].min() > 200 > 50 > bgr[34:].max()


def test_a_codec_with_no_decoder_is_named_as_the_cause(tmp_path):
    path = tmp_path / "dashcam.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 32))
    writer.write(np.zeros((32, 64, 3), np.uint8))
    writer.release()
    path.write_bytes(path.read_bytes().replace(b"MJPG", b"ZZZZ"))
    with pytest.raises(InputError, match=r"dashcam\.avi: FFmpeg has no decoder"):
        open_video(path, FRONT)


def encode(path, codec="libx264", options=None, aspect=1, container=None):
    """Two seconds at 20 Hz."""
    noise = np.random.default_rng(0).integers(256, size=(40, 48, 64, 3), dtype=np.uint8)
    with av.open(str(path), "w", options=container) as video:
        track = video.add_stream(codec, 20, {"preset": "ultrafast", **(options or {})})
        context = track.codec_context
        context.width, context.height, context.sample_aspect_ratio = 64, 48, aspect
        for bgr in noise:
            video.mux(track.encode(av.VideoFrame.from_ndarray(bgr, "bgr24")))
        video.mux(track.encode())
    return path


def test_pixels_are_made_square(tmp_path):
    assert frames(encode(tmp_path / "hdv.mp4", aspect=Fraction(3, 2)))[0].image.size == (96, 48)


@pytest.mark.parametrize(
    ("timing", "fps", "period"), [(0, 0, 40), (0, 8, 125), (1, 0, 50), (1, 8, 125)]
)
def test_a_bare_stream_has_the_given_rate_or_its_own_or_says_so(tmp_path, timing, fps, period):
    options = {"x265-params": f"vui-timing-info={timing}:log-level=0:pools=none"}
    recording = open_video(encode(tmp_path / "road.hevc", "libx265", options), FRONT, fps)
    assert [r.arrival for r in recording.records()] == [n * period * 10**6 for n in range(40)]
    assert any("--fps" in line for line in recording.notices) == (not timing and not fps)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
def test_a_cut_off_video_gives_what_it_holds_and_says_so(tmp_path, suffix):
    index_first = {"movflags": "faststart"} if suffix == "mp4" else None
    path = encode(tmp_path / f"drive.{suffix}", container=index_first)
    whole = open_video(path, FRONT)
    assert (len(list(whole.records())), list(whole.notices)) == (40, [])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    cut = open_video(path, FRONT)
    assert 10 < len(list(cut.records())) < 30
    assert any("cut off" in line for line in cut.notices)


def test_an_mp4_that_lost_its_index_is_called_cut_off(tmp_path):
    path = encode(tmp_path / "drive.mp4")
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(InputError, match=r"drive\.mp4: .* cut off"):
        open_video(path, FRONT)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts", "h264"])
def test_any_damage_to_a_video_decodes_or_is_refused(tmp_path, suffix):
    path, chance = tmp_path / f"drive.{suffix}", random.Random(0)
    whole, read = encode(path, options={"crf": "51"}).read_bytes(), 0
    for _ in range(40):
        content = bytearray(whole)
        for _ in range(6):  # Headers and indexes are at either end.
            content[chance.randrange(900) * chance.choice([1, -1])] = chance.randrange(256)
        path.write_bytes(content)
        with suppress(InputError):
            read += sum(frame.image.bgr.shape[2] == 3 for frame in frames(path)[::10])
    assert read
