import json

import numpy as np
import pytest
import torch

from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.passage.features import Features
from road_context_ros.passage.logs import simulate_log
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.task import MODELS
from road_context_ros.passage.train import fitting, tuning
from road_context_ros.task import Training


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


def test_the_papers_loss_options_each_raise_their_own_cost():
    occupied = torch.tensor([[0.0], [1], [0], [0]])
    targets = fitting.FrameTargets(occupied, occupied, occupied, torch.full((4, 1), 5))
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


def test_a_recurrent_method_resumes_with_its_memory(manifest, tmp_path, interrupted_at):
    def train(name, resume=False):
        out = tmp_path / name
        request = Training(manifest=manifest, out=out, method="final", epochs=2, resume=resume)
        MODELS.train(request, PassageSettings())
        return ModelFolder.load("passage", out).hashes

    unbroken = train("unbroken")
    with interrupted_at(2, stage=4):
        train("broken")
    assert train("broken", resume=True) == unbroken
