import numpy as np
import pytest

from road_context_ros.inference.network import Network
from road_context_ros.training.mlp import Mlp


def test_both_exports_give_the_fitted_logits_on_raw_features():
    random = np.random.default_rng(0)
    features = random.normal(500, 100, (300, 12)).astype("f")
    features[:, 5] = 7
    y_true = np.digitize(features[:, 0], [450, 550])
    mlp = Mlp.fit(features[:250], y_true[:250], (8, 8), learning_rate_init=0.02, random_state=0)
    logits = mlp.logits(features[250:])
    assert np.mean(logits.argmax(axis=1) == y_true[250:]) > 0.85
    for window, shape in (((), (1, 12)), ((3, 2, 2), (1, 3, 2, 2))):
        exported = Network(mlp.to_onnx(window)).run({"features": features[250].reshape(shape)})
        assert exported["logits"].ravel() == pytest.approx(logits[0], abs=0.01)
