import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level
from road_context_ros.scenery.snow import Winter, add_snow
from road_context_ros.scenery.snow_scenes import winter_scene
from road_context_ros.scenery.stage import Pose

GREY = np.full((120, 200, 3), 90, np.uint8)
ROWS, COLUMNS = np.mgrid[:120, :200]
ROAD = (np.abs(COLUMNS - 100) < 1.5 * (ROWS - 55)).astype(np.float32)


@settings(max_examples=12)
@given(st.sampled_from(list(Level)[1:]), st.integers(0, 10**6))
def test_the_free_road_is_as_wide_as_stated_and_only_narrowed_roads_have_banks(level, seed):
    winter, pose = Winter.drawn(level, seed), Pose(focal=0.5, horizon=0.4)
    snowed = add_snow(GREY, ROAD, pose, winter)
    below = np.arange(8, 15)
    widths = snowed.free[48 + below].sum(axis=1) * pose.height / below
    assert widths.mean() == pytest.approx(winter.free_width, rel=0.1)
    assert snowed.bank.any() == (level is not Level.LEVEL_1)


def test_a_seed_repeats_and_an_image_with_no_road_ahead_is_passed_over():
    first, second = (winter_scene(CameraImage.of(GREY), ROAD, Level.LEVEL_3, 7) for _ in range(2))
    assert np.array_equal(first.snowed.pixels, second.snowed.pixels)
    assert first.pose.horizon == pytest.approx(55 / 120, abs=0.03)
    for road in (0 * ROAD, 0 * ROAD + 1):
        assert winter_scene(CameraImage.of(GREY), road, Level.LEVEL_3, 7) is None
