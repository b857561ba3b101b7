import struct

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
