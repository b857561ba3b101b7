from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.core.errors import InputError
from road_context_ros.core.streams import COMPRESSED_IMAGE, FRONT, IMAGE
from road_context_ros.io.messages.images import LAYOUTS, image_message
from road_context_ros.io.messages.samples import read_sample
from road_context_ros.io.messages.serialization import SerializedMessage, build, header_message

HEIGHT, WIDTH = 24, 32
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
# Smooth, so that Bayer and chroma subsampling lose little, and different in each channel.
BGR = np.dstack([40 + 2 * COLUMNS, 90 + 2 * ROWS, 220 - COLUMNS - ROWS]).astype(np.uint8)
HEADER = header_message(5, "camera")


def encode(encoding):
    """The rows of BGR in `encoding`, from the definitions in sensor_msgs and Video4Linux."""
    blue, green, red = BGR.astype(float).transpose(2, 0, 1)
    planes = {"b": blue, "g": green, "r": red, "a": 0 * red + 255}
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    y, u, v = 16 + luma * 219 / 255, 128 + 0.496 * (blue - luma), 128 + 0.627 * (red - luma)
    name = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8", "16UC3": "bgr16", "16UC4": "bgra16"}
    name = name.get(encoding, encoding)
    if name in ("uyvy", "yuv422", "yuyv", "yuv422_yuy2"):
        chroma = np.where(COLUMNS % 2, v, u)
        pixels = np.dstack([chroma, y] if name in ("uyvy", "yuv422") else [y, chroma])
    elif name.startswith("nv"):
        pairs = np.dstack([v, u] if name == "nv21" else [u, v])
        pixels = np.vstack([y, (pairs if name == "nv24" else pairs[::2, ::2]).reshape(-1, WIDTH)])
    elif name.startswith("bayer"):
        pixels = np.choose(2 * (ROWS % 2) + COLUMNS % 2, [planes[c] for c in name[6:10]])
    elif name.startswith("mono"):
        pixels = green
    else:
        pixels = np.dstack([planes[channel] for channel in name.rstrip("168")])
    pixels = pixels.round().reshape(len(pixels), -1)
    return (
        (pixels * 256 + 128).astype(np.uint16) if name.endswith("16") else pixels.astype(np.uint8)
    )


def raw_image(encoding, padding=0, big_endian=False):
    rows = encode(encoding)
    rows = rows.astype(rows.dtype.newbyteorder(">" if big_endian else "<")).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    shape = {"height": HEIGHT, "width": WIDTH, "step": rows.shape[1], "is_bigendian": big_endian}
    return build(IMAGE, header=HEADER, encoding=encoding, data=rows.ravel(), **shape)


def decode(message):
    return read_sample(FRONT, SerializedMessage.of(message)).image.bgr


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("encoding", LAYOUTS)
def test_every_encoding_gives_the_same_image(encoding, padding, big_endian):
    grey = encoding.startswith("mono") or encoding == "8UC1"
    expected = BGR[..., [1, 1, 1]] if grey else BGR
    assert cv2.absdiff(decode(raw_image(encoding, padding, big_endian)), expected).max() <= 4


@pytest.mark.parametrize("habit", [{"height": HEIGHT * 3 // 2}, {"step": WIDTH * 3 // 2}])
def test_nv21_whose_height_or_step_counts_the_chroma(habit):
    assert np.array_equal(decode(replace(raw_image("nv21"), **habit)), decode(raw_image("nv21")))


@pytest.mark.parametrize("encoding", ["rgb8", "bgra8", "mono16", "bayer_grbg8", "yuv422"])
def test_cv_bridge_agrees(encoding):
    try:
        from cv_bridge import CvBridge
    except ImportError as error:
        pytest.skip(f"cv_bridge: {error}")
    from rclpy.serialization import deserialize_message
    from sensor_msgs.msg import Image

    message = raw_image(encoding)
    theirs = CvBridge().imgmsg_to_cv2(
        deserialize_message(bytes(SerializedMessage.of(message).data), Image), "bgr8"
    )
    assert cv2.absdiff(decode(message), theirs).max() <= 1


def test_a_png_that_claims_to_be_jpeg():
    png = cv2.imencode(".png", BGR)[1].ravel()
    assert np.array_equal(
        decode(build(COMPRESSED_IMAGE, header=HEADER, format="jpeg", data=png)), BGR
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"encoding": "16UC1"}, "depth image"),
        ({"encoding": "32FC1"}, "depth image"),
        ({"encoding": "sepia"}, "'sepia' is not supported"),
        ({"height": HEIGHT + 1}, "too few"),
        ({"step": WIDTH}, "too few"),
        ({"width": 0}, "outside 1 to"),
        ({"width": 10**5, "height": 10**5}, "outside 1 to"),
    ],
)
def test_a_bad_image_is_refused_by_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        decode(replace(raw_image("bgr8"), **change))


def test_a_small_file_that_unpacks_hugely_is_refused_from_its_header():
    jpeg = bytearray(image_message(HEADER, BGR, compressed=True).data)
    start = jpeg.index(b"\xff\xc0") + 5
    jpeg[start : start + 4] = (9000).to_bytes(2, "big") * 2
    with pytest.raises(InputError, match="9000x9000"):
        decode(build(COMPRESSED_IMAGE, header=HEADER, format="", data=np.array(jpeg, np.uint8)))


@given(
    st.sampled_from(sorted(LAYOUTS)),
    *[st.integers(0, 12)] * 2,
    st.integers(0, 99),
    st.integers(0, 999),
)
def test_any_shape_decodes_or_is_refused(encoding, width, height, step, length):
    shape = {"width": width, "height": height, "step": step, "data": np.ones(length, np.uint8)}
    try:
        bgr = decode(replace(raw_image(encoding), **shape))
    except InputError:
        return
    assert (bgr.dtype, bgr.shape[1:]) == (np.uint8, (width, 3))


@given(st.booleans(), st.integers(0, 700), st.binary(max_size=8))
def test_any_damage_decodes_or_is_refused(compressed, position, junk):
    serialized = SerializedMessage.of(image_message(HEADER, BGR, compressed=compressed))
    data = bytes(serialized.data)
    damaged = SerializedMessage(
        serialized.type, data[:position] + junk + data[position + len(junk) :]
    )
    try:
        bgr = read_sample(FRONT, damaged).image.bgr
    except InputError:
        return
    assert bgr.shape[2] == 3


@pytest.mark.parametrize("pattern", ["rggb8", "grbg8", "bggr16", "gbrg16"])
def test_a_compressed_mosaic_has_its_colours(pattern):
    png = cv2.imencode(".png", encode(f"bayer_{pattern}"))[1].ravel()
    form = f"bayer_{pattern}; png compressed "
    bgr = decode(build(COMPRESSED_IMAGE, header=HEADER, format=form, data=png))
    assert np.array_equal(bgr, decode(raw_image(f"bayer_{pattern}")))


def test_a_mosaic_that_was_given_colour_before_compression_is_left_alone():
    png, form = cv2.imencode(".png", BGR)[1].ravel(), "bayer_rggb8; png compressed bgr8"
    assert np.array_equal(
        decode(build(COMPRESSED_IMAGE, header=HEADER, format=form, data=png)), BGR
    )
