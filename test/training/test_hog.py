import numpy as np
import pytest
import torch

from road_context_ros.training.hog import block_features, cell_histograms


def test_hog_equals_scikit_images():
    reference = pytest.importorskip("skimage.feature")
    image = np.random.default_rng(0).random((48, 64, 3)) * 255
    expected = reference.hog(image.mean(axis=2), cells_per_block=(2, 2))
    ours = block_features(cell_histograms(torch.from_numpy(image)[None]))[0]
    np.testing.assert_allclose(ours, expected, atol=1e-4)
