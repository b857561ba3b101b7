import random

import cv2
import numpy as np
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.io.image_files import SUFFIXES, decode_image, decode_reduced

PROGRESSIVE, RESTARTS = (cv2.IMWRITE_JPEG_PROGRESSIVE, 1), (cv2.IMWRITE_JPEG_RST_INTERVAL, 80)


@pytest.fixture
def bgr(road):
    return cv2.resize(road(), (1280, 720))


def jpeg(bgr, options=()):
    return cv2.imencode(".jpg", bgr, options)[1].tobytes()


@pytest.mark.parametrize("options", [(), PROGRESSIVE, RESTARTS])
@pytest.mark.parametrize("end", [b"", bytes(4000), b"\xff\xd9" + bytes(99), b"\xff\xd9 trailer"])
def test_a_whole_jpeg_is_read_however_it_ends(bgr, options, end):
    whole = jpeg(bgr, options)
    assert np.array_equal(decode_image(whole[:-2] + end), decode_image(whole))
    assert np.array_equal(decode_reduced(whole[:-2] + end).pixels, decode_reduced(whole).pixels)


@pytest.mark.parametrize("decode", [decode_image, decode_reduced])
@pytest.mark.parametrize("end", [b"", b"\xff\xd9", bytes(900_000)], ids=len)
@pytest.mark.parametrize("options", [(), RESTARTS])
@pytest.mark.parametrize("share", [0.2, 0.9])
def test_a_jpeg_that_lost_its_tail_is_refused(bgr, decode, end, options, share):
    whole = jpeg(bgr, options)
    with pytest.raises(InputError, match="cut off"):
        decode(whole[: int(share * len(whole))] + end)


@pytest.mark.parametrize("restart", range(8))
def test_a_jpeg_cut_between_restart_intervals_is_refused(bgr, restart):
    whole = jpeg(bgr, RESTARTS)
    with pytest.raises(InputError, match="cut off"):
        decode_image(whole[: whole.index(bytes([0xFF, 0xD0 + restart]), len(whole) // 2)])


@pytest.mark.parametrize("options", [(), RESTARTS])
def test_a_jpeg_may_really_end_in_grey(bgr, options):
    bgr[400:] = 128
    assert cv2.absdiff(decode_image(jpeg(bgr, options)), bgr).mean() < 2


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".ppm"])
@pytest.mark.parametrize("bits", [12, 16])
def test_a_deep_file_is_as_bright_as_its_scene(road, suffix, bits):
    deep = cv2.imencode(suffix, road().astype(np.uint16) << (bits - 8))[1].tobytes()
    assert cv2.absdiff(decode_image(deep), road()).max() <= 1


@pytest.mark.parametrize("suffix", sorted(SUFFIXES - {".jpeg", ".tif"}))
def test_any_damage_to_a_file_decodes_or_is_refused(road, suffix):
    small = cv2.resize(road(), (24, 16))
    whole = cv2.imencode(suffix, small[..., 0] if suffix == ".pgm" else small)[1].tobytes()
    chance, refused = random.Random(0), 0
    for _ in range(200):
        content = bytearray(whole[: chance.choice([None, None, chance.randrange(len(whole))])])
        for _ in range(chance.randint(1, 3) if content else 0):
            # Headers are at either end.
            at = chance.randrange(min(len(content), 180)) * chance.choice([1, 1, -1])
            content[at] = chance.choice([0, 1, 255, chance.randrange(256)])
        try:
            bgr = decode_image(bytes(content))
        except InputError:
            refused += 1
        else:
            assert (bgr.dtype, bgr.shape[2:]) == (np.uint8, (3,))
    assert 0 < refused < 200
