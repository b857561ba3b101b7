import json
import logging

import numpy as np
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.inference.runtime import Runtime
from road_context_ros.passage.features import Features
from road_context_ros.passage.logs import simulate_log
from road_context_ros.passage.model import PassageModel, PostProcessing
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.task import MODELS
from road_context_ros.task import Training

torch = pytest.importorskip("torch", reason="needs the training extras")

from road_context_ros.passage.train import fitting, tuning  # noqa: E402
from road_context_ros.passage.train.candidate import TrainedDetector  # noqa: E402
from road_context_ros.passage.train.default import default_network  # noqa: E402
from road_context_ros.passage.train.network import CELLS, Architecture, RecurrentNetwork  # noqa: E402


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


@pytest.mark.parametrize("method", [name for name in MODELS.methods if name != "auto"])
def test_each_method_learns_and_runs_from_its_folder(method, manifest, tmp_path):
    epochs = 2 if method == "streaming" else 10
    scores = MODELS.train(
        Training(manifest=manifest, out=tmp_path, method=method, epochs=epochs), PassageSettings()
    )
    assert scores["logs"] == 6
    assert scores["pq"] > 0.3
    assert json.loads((tmp_path / "model.json").read_text())["method"] == method
    lane = simulate_log(100, 99, sensors=("loop", "shield")).lane()
    model = PassageModel.load(tmp_path, Runtime())
    assert tuning.quality(model.decision, model.probabilities(lane.states), lane) > 0.3


def test_no_method_searches_and_reports_each_subset(manifest, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    scores = MODELS.train(
        Training(manifest=manifest, out=tmp_path, minutes=0.05), PassageSettings()
    )
    assert list(scores["sensor_subsets"]) == ["loop+shield", "loop", "shield"]
    assert scores["pq"] > 0.8
    assert 0.5 < scores["voting_pq"] <= 1
    assert "last layer tuned on PQ" in caplog.text


def test_tuning_the_last_layer_repairs_a_bad_bias(model):
    lane, network = simulate_log(300, 0).lane(), default_network()
    with torch.no_grad():
        network.last.bias += 8

    def quality():
        tuned = TrainedDetector.of(network, model.features, model.delay).model()
        return tuning.quality(PostProcessing(), tuned.probabilities(lane.states), lane)

    before = quality()
    tuning.tune_last_layer(
        network,
        lane,
        features=model.features,
        delay=model.delay,
        decision=PostProcessing(),
        schedule=range(30),
        seed=0,
    )
    assert quality() > max(before + 0.03, 0.9)


def test_the_papers_loss_options_each_raise_their_own_cost():
    occupied = torch.tensor([[0.0], [1], [0], [0]])
    targets = fitting.Targets(occupied, occupied, occupied, torch.full((4, 1), 5))
    logits = torch.tensor([[-2.0], [2], [-2], [2]])
    plain, weighted, penalised = (
        fitting.squared_error(weighted=weighted, derivative_penalty=penalty)(logits, targets)
        for weighted, penalty in ((False, 0), (True, 0), (False, 1))
    )
    assert weighted == pytest.approx(6.5 * plain)
    assert penalised - plain == pytest.approx(np.tanh(1) ** 2)


def test_the_input_filter_removes_short_pulses_and_dropouts():
    def levels(text, reach):
        states = np.array([[1 + (mark == "#")] * 4 for mark in text], np.uint8)
        [features] = Features(input_filter=reach).from_start(states)
        return "".join("#" if level > 0 else "." for level in features[2 * reach :, 0])

    assert levels("..##....###..####.......", 2) == "........#########..."


def test_unusable_requests_name_the_cause(manifest, tmp_path):
    request = Training(manifest=tmp_path / "manifest.csv", out=tmp_path / "model")
    request.manifest.write_text(f"path\n{manifest.parent / '0.csv'}\n")
    with pytest.raises(InputError, match="has 1 groups"):
        MODELS.train(request, PassageSettings())
    (tmp_path / "log.csv").write_text("frame,loop\n0,1\n")
    request.manifest.write_text("path\nlog.csv\n")
    with pytest.raises(InputError, match=r"log\.csv: needs a reference column"):
        MODELS.train(request, PassageSettings())
