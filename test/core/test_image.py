"""The short ways to a reduced image give what the long way does."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage, resize
from road_context_ros.core.status import Status
from road_context_ros.io import image_files
from road_context_ros.io.image_files import read_image
from road_context_ros.io.messages.images import image_message, read_image_message
from road_context_ros.io.messages.serialization import header_message

SIZES = [(640, 480), (1280, 720), (1923, 1081), (2600, 1500)]
SHOWN = (640, 352)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("wanted", [(160, 120), SHOWN, (1000, 200), (1280, 720)])
def test_sharing_the_halvings_changes_no_pixel(road, size, wanted):
    bgr = cv2.resize(road(), size)
    assert np.array_equal(CameraImage.of(bgr).resized(wanted), resize(bgr, wanted))


@pytest.mark.parametrize(
    ("encoding", "code"),
    [("rgb8", cv2.COLOR_BGR2RGB), ("rgba8", cv2.COLOR_BGR2RGBA), ("mono8", cv2.COLOR_BGR2GRAY)],
)
def test_halving_before_the_conversion_changes_no_pixel(road, encoding, code):
    pixels = cv2.cvtColor(cv2.resize(road(), (1283, 721)), code)
    message = image_message(header_message(1, ""), pixels)
    message.encoding = encoding
    image = read_image_message(message)
    assert image.size == (1283, 721)
    assert np.array_equal(image.resized(SHOWN), resize(image.bgr, SHOWN))


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
@pytest.mark.parametrize(("spread", "status"), [(0, Status.OK), (80, Status.NOISY)])
def test_a_large_bayer_mosaic_is_read_by_its_cells(road, pattern, spread, status):
    bgr, mosaic = cv2.resize(road(), (1283, 721)), np.empty((721, 1283))
    for (row, column), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        mosaic[row::2, column::2] = bgr[row::2, column::2, "bgr".index(colour)]
    mosaic += np.random.default_rng(0).normal(0, spread, mosaic.shape)
    message = image_message(header_message(1, ""), mosaic.clip(0, 255).astype(np.uint8))
    message.encoding = f"bayer_{pattern}8"
    image = read_image_message(message)
    assert (image.size, image_fault(image)) == ((1283, 721), status)
    assert spread or cv2.absdiff(image.resized(SHOWN), resize(bgr, SHOWN)).mean() < 1.5


@pytest.mark.parametrize("size", SIZES[1:])
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_jpeg_is_judged_without_decoding_it_whole(
    road, tmp_path, monkeypatch, size, orientation
):
    exif, content = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.fromarray(cv2.resize(road(), size)).save(content, "JPEG", quality=90, exif=exif)
    (path := tmp_path / "frame.jpg").write_bytes(content.getvalue())
    whole = CameraImage.of(read_image(path).bgr)
    monkeypatch.delattr(image_files, "decode_image")
    image = read_image(path)
    assert image.size == whole.size == (size if orientation == 1 else size[::-1])
    assert image_fault(image) is Status.OK
    assert cv2.absdiff(image.resized((320, 320)), whole.resized((320, 320))).mean() < 1.5


def test_drawing_a_frame_does_not_change_what_a_network_sees(road, tmp_path):
    cv2.imwrite(str(path := tmp_path / "frame.jpg"), cv2.resize(road(), (1280, 720)))
    drawn = read_image(path)
    assert drawn.bgr.shape == (720, 1280, 3)
    assert np.array_equal(drawn.resized(SHOWN), read_image(path).resized(SHOWN))


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("spread", "status"), [(15, Status.OK), (30, Status.NOISY)])
def test_grain_that_reducing_hides_is_still_found(road, tmp_path, size, spread, status):
    grain = spread * np.random.default_rng(0).standard_normal((*size[::-1], 1), np.float32)
    pixels = (cv2.resize(road(), size) + grain).clip(0, 255).astype(np.uint8)
    cv2.imwrite(str(path := tmp_path / "frame.jpg"), pixels)
    assert image_fault(read_image(path)) is image_fault(CameraImage.of(pixels)) is status
