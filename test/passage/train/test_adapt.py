import logging
from itertools import count

import pytest
import torch

from road_context_ros.core.errors import InputError
from road_context_ros.passage.logs import simulate_log
from road_context_ros.passage.model import PostProcessing
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.task import MODELS
from road_context_ros.passage.train import tuning
from road_context_ros.passage.train.default import default_network
from road_context_ros.passage.train.detector import TrainedDetector
from road_context_ros.task import Training


def test_no_method_searches_and_reports_each_subset(manifest, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    scores = MODELS.train(
        Training(manifest=manifest, out=tmp_path, minutes=0.05), PassageSettings()
    )
    assert list(scores["sensor_subsets"]) == ["loop+shield", "loop", "shield"]
    assert scores["pq"] > 0.8
    assert 0.5 < scores["voting_pq"] <= 1
    assert "last layer tuned on PQ" in caplog.text


def test_tuning_the_last_layer_repairs_a_bad_bias(model, monkeypatch):
    monkeypatch.setattr(tuning, "monotonic", count().__next__)  # A generation a second.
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
        post_processing=PostProcessing(),
        seconds=30,
        seed=0,
    )
    assert quality() > max(before + 0.03, 0.9)


def test_unusable_requests_name_the_cause(manifest, tmp_path):
    request = Training(manifest=tmp_path / "manifest.csv", out=tmp_path / "model")
    request.manifest.write_text(f"path\n{manifest.parent / '0.csv'}\n")
    with pytest.raises(InputError, match="has 1 groups"):
        MODELS.train(request, PassageSettings())
    (tmp_path / "log.csv").write_text("frame,loop\n0,1\n")
    request.manifest.write_text("path\nlog.csv\n")
    with pytest.raises(InputError, match=r"log\.csv: needs a reference column"):
        MODELS.train(request, PassageSettings())
