"""The paper's features, and the free width, on images whose answer is known."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.projection import Camera
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level, ObjectClass
from road_context_ros.narrowing import patches, traffic
from road_context_ros.narrowing.corridor import free_width
from road_context_ros.narrowing.depth import boundary_slopes
from road_context_ros.narrowing.model import Window
from road_context_ros.narrowing.robustness import robustness
from road_context_ros.scenery.snow import Winter, add_snow
from road_context_ros.scenery.stage import Pose


def test_each_patch_has_its_own_hue_and_saturation_and_the_sky_has_none():
    bgr = np.full((256, 192, 3), 250, np.uint8)
    bgr[:128], bgr[192:, 128:] = (0, 255, 0), (255, 0, 0)
    histograms = patches.colour(patches.road_patches(CameraImage.of(bgr))).reshape(6, -1)
    assert [np.flatnonzero(row).tolist() for row in histograms] == [[0, 12]] * 5 + [[8, 19]]


@pytest.mark.parametrize(("wavelength", "upright", "best"), [(4, 1, 0), (8, 0, 6), (16, 1, 8)])
def test_stripes_excite_the_gabor_filter_of_their_length_and_direction(wavelength, upright, best):
    stripes = 128 + 100 * np.cos(2 * np.pi * np.indices((256, 192))[upright] / wavelength)
    power = patches.spectrum(patches.road_patches(CameraImage.of(stripes.astype(np.uint8))))
    assert power.reshape(6, -1)[:, :12].argmax(axis=1).tolist() == [best] * 6


def test_the_boundary_is_straight_on_flat_ground_and_bends_up_at_banks():
    rows, columns = np.indices((96, 128))
    ground = (rows - 48).clip(0) / 48
    assert np.abs(boundary_slopes(ground)).max() < 1e-6
    slopes = boundary_slopes(np.maximum(ground, (abs(columns - 63.5) / 64) * (rows > 30)))
    assert slopes[:31].sum() < -10 < 10 < slopes[32:].sum()
    assert np.isfinite(boundary_slopes(0 * ground)).all()


def test_cars_give_their_mean_variance_and_speed_and_a_still_gives_no_motion():
    def frame(oncoming):
        ahead, light = (45, 45, 55, 55, 1, ObjectClass.CAR), (0, 0, 9, 30, 1, 6)
        return np.array([ahead, light, (oncoming - 5, 50, oncoming + 5, 70, 1, ObjectClass.CAR)])

    places = np.array(
        [traffic.car_places(Boxes.from_rows(frame(x)), (100, 100)) for x in (30, 20, 10)]
    )
    ahead, oncoming = traffic.motion_features(np.array([0, 0.5, 1]), places).reshape(2, -1)
    assert ahead.tolist() == [1, 0, 0, 0, 0, 0, 0]
    assert oncoming == pytest.approx([1, -0.3, 0.1, 0.02 / 3, 0, 0.2, 0])
    assert traffic.motion_features(np.zeros(1), places[:1])[10:].tolist() == [0] * 4
    nothing = traffic.light_place(Boxes.empty(), (100, 100))
    assert not traffic.motion_features(np.zeros(1), nothing[np.newaxis]).any()


def test_a_window_holds_three_seconds():
    window = Window()
    for time in range(10):
        window.add(time / 2, {})
    assert list(window.times) == [2, 2.5, 3, 3.5, 4, 4.5]
    assert list(window.add(1, {}).times) == [1]


def test_the_decline_falls_on_the_cue_that_the_answer_rests_on():
    truth = np.arange(300) % 3
    features = {"used": np.eye(3)[truth], "ignored": np.eye(3)[truth]}
    report = robustness(lambda given: given["used"].argmax(axis=1), features, truth)
    for failure in ("noise", "missing", "misled"):
        declines = report[failure]["accuracy_decline_by_cue"]
        assert declines == pytest.approx({"used": 2 / 3, "ignored": 0}, abs=0.05)


@settings(max_examples=10)
@given(st.sampled_from([Level.LEVEL_2, Level.LEVEL_3]), st.integers(0, 10**6), st.floats(1.1, 2.2))
def test_a_true_surface_map_gives_the_true_width(level, seed, height):
    winter, pose = Winter.drawn(level, seed), Pose(height=height, horizon=0.5)
    snowed = add_snow(np.zeros((176, 320, 3), np.uint8), np.zeros((176, 320), "f"), pose, winter)
    free = cv2.resize(snowed.free, (80, 44), interpolation=cv2.INTER_AREA)
    camera = Camera(Intrinsics((320, 176), (256, 256), (160, 88)), height)
    width = free_width(free, CameraImage.of(snowed.pixels), camera)
    assert width == pytest.approx(winter.free_width, rel=0.1)

    dark_verges = CameraImage.of((200 * snowed.free).astype(np.uint8))
    assert math.isnan(free_width(free, dark_verges, camera))
