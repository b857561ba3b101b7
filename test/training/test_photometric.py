import numpy as np
import pytest

from road_context_ros.training.photometric import Augmenter

CHANGES = "shadows", "blur", "grey", "extreme_light", "poor_sensor", "erasing"


@pytest.mark.parametrize("change", CHANGES)
def test_an_image_changes_by_the_seed_alone_and_stays_itself(road, change):
    image, augment = road()[::4, ::4].copy(), Augmenter(**{change: 1})
    original = image.copy()
    first, again, other = (augment(image, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert np.array_equal(image, original)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert (first.shape, first.dtype) == (image.shape, np.uint8)
    assert np.corrcoef(first.mean(axis=2).ravel(), image.mean(axis=2).ravel())[0, 1] > 0.6
