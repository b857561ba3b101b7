import numpy as np
import pytest
import torch
from scipy.linalg import subspace_angles
from sklearn.cross_decomposition import CCA

from road_context_ros.narrowing.train import paper_networks as paper
from road_context_ros.narrowing.train.paper_networks import canonical_directions


@pytest.fixture(scope="module")
def clouds():
    """Five features of 240 samples. The last is noise."""
    random, truth = np.random.default_rng(0), np.arange(240) % 3
    features = [
        torch.tensor(signal * np.eye(3, 8)[truth] + random.normal(size=(240, 8))).float()
        for signal in (2, 2, 2, 2, 0)
    ]
    return features, truth


@pytest.mark.parametrize("method", ["cca-svm", "early-elm", "cca-elm", "late-svm", "late-elm"])
def test_fusing_beats_the_best_single_feature(clouds, method):
    features, truth = clouds
    fitted, scored = [f[:150] for f in features], [f[150:] for f in features]
    torch.manual_seed(0)
    if recipe := paper.LATE_RECIPES.get(method):
        halves = np.arange(150).reshape(2, -1)
        network = paper.LateFusion(fitted, truth[:150], [halves, halves[::-1]], recipe)
    else:
        network = paper.EarlyFusion(fitted, truth[:150])
    alone = paper.ExtremeLearningMachine(fitted[0], truth[:150])(scored[0])
    single, fused = (
        (s.argmax(1).numpy() == truth[150:]).mean() for s in (alone, network(*scored)[0])
    )
    assert 0.7 < single < fused > 0.9


def test_cca_agrees_with_scikit_learn(clouds):
    features, truth = clouds
    confidences = torch.cat([rows[:, :3] for rows in features], 1)
    reference = CCA(2, scale=False).fit(confidences.numpy(), np.eye(3)[truth, :2]).x_rotations_
    assert subspace_angles(canonical_directions(confidences, truth), reference).max() < 0.01
