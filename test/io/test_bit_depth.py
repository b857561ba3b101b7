import cv2
import numpy as np
import pytest

from road_context_ros.io.bit_depth import BitDepth, to_8_bits


def shown(depth, values):
    return to_8_bits(values, depth.scale(values))


def deep(pixels, bits):
    fine = np.random.default_rng(0).integers(1 << (bits - 8), size=pixels.shape, dtype=np.uint16)
    return (pixels.astype(np.uint16) << (bits - 8)) + fine


@pytest.fixture
def grey(road):
    return cv2.resize(road()[..., 1], (320, 180))


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_tunnel_stays_dark_and_daylight_returns(grey, bits):
    depth = BitDepth()
    for scene in (grey, grey // 8, 0 * grey + 3, grey):
        assert cv2.absdiff(shown(depth, deep(scene, bits)), scene).max() <= 1


@pytest.mark.parametrize(
    ("pedestal", "noise"), [(0, 3), (64, 10), (256, 40), (900, 60), (3000, 700)]
)
def test_a_covered_camera_is_black_and_settles_nothing(grey, pedestal, noise):
    covered = np.random.default_rng(0).normal(pedestal, noise, grey.shape).clip(0)
    assert shown(depth := BitDepth(), covered.astype(np.uint16)).mean() < 16
    assert cv2.absdiff(shown(depth, deep(grey, 10)), grey).max() <= 1


@pytest.mark.parametrize("factor", [256, 257])
def test_a_dark_scene_that_was_shifted_up_stays_dark(grey, factor):
    dark = grey // 20
    assert cv2.absdiff(shown(BitDepth(), dark.astype(np.uint16) * factor), dark).max() <= 1


def test_registers_in_the_first_rows_do_not_count(grey):
    values = deep(grey, 12)
    values[:2] = 0xA55A
    assert cv2.absdiff(shown(BitDepth(), values), grey)[2:].max() <= 1
