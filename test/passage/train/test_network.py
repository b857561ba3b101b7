import numpy as np
import pytest
import torch

from road_context_ros.passage.features import Features
from road_context_ros.passage.logs import simulate_log
from road_context_ros.passage.train.detector import TrainedDetector
from road_context_ros.passage.train.network import CELLS, Architecture, RecurrentNetwork


@pytest.mark.parametrize("cell", CELLS)
def test_onnx_computes_what_pytorch_does_and_reads_back(cell):
    torch.manual_seed(0)
    features, states = Features(window=2), simulate_log(10, 0).lane().states
    network, copy = (
        RecurrentNetwork(features.size, Architecture(cell, 6, (5, 4))).eval() for _ in range(2)
    )
    copy.load_onnx(network.to_onnx())
    [given] = features.from_start(states)
    expected = copy(torch.from_numpy(given)[:, None], copy.start(1))[0].sigmoid().detach()[:, 0]
    found = TrainedDetector.of(network, features, 0).model().probabilities(states)
    np.testing.assert_allclose(found, expected, atol=1e-5)
