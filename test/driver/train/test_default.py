import numpy as np
import pytest
import timm
import torch

from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.task import MODELS
from road_context_ros.driver.train import default
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.task import Training

ACTIVITIES = {name: name for name in ("safe", "phone_right", "reaching_behind")}


@pytest.fixture
def small_convnext(monkeypatch):
    """Narrow and untrained, so that nothing is downloaded."""
    create, shape = timm.create_model, {"depths": (1, 1, 1, 1), "dims": (8, 16, 32, 32)}
    monkeypatch.setattr(timm, "create_model", lambda name, **_: create(name, **shape))
    monkeypatch.setattr(default, "BATCH", 8)
    monkeypatch.setattr(default, "DRAWINGS", 10)


@pytest.mark.usefixtures("small_convnext")
def test_self_training_resumes_and_uses_drawings_only_when_asked(
    write_cabins, tmp_path, monkeypatch, caplog, interrupted_at
):
    manifest, drawn, weights = write_cabins("cabins", ACTIVITIES, range(2), each=1), [], []

    def export_and_calibrate(network, dataset, drawings):
        weights.append(torch.cat([values.flatten() for values in network.parameters()]))
        drawn.append(len(drawings))
        return ModelFolder.load("driver").card, b""

    def train(name, **options):
        options |= {"epochs": 5, "unlabelled": (manifest.parent,), "method": "convnext"}
        MODELS.train(Training(manifest=manifest, out=tmp_path / name, **options), DriverSettings())

    monkeypatch.setattr(default, "export_and_calibrate", export_and_calibrate)
    with caplog.at_level("INFO", default.log.name):
        train("unbroken")
    counts = [record.args[-1] for record in caplog.records if record.name == default.log.name]
    assert counts[0] == 3 < counts[-1], "the later stages learn from pseudo-labels too"
    with interrupted_at(1, stage=2):
        train("broken")
    train("broken", resume=True)
    train("demo", drawings=True)
    assert torch.equal(weights[0], weights[1])
    assert drawn == [0, 0, 5]


def test_sharp_images_show_each_activity_as_often_and_thumbnails_count_less():
    sharp, thumbnail = np.zeros((240, 320, 3)), np.zeros((60, 80, 3))
    sample_weights = default.sample_weights_of([sharp] * 4 + [thumbnail], np.array([0, 0, 0, 7, 7]))
    np.testing.assert_allclose(sample_weights, [2 / 3, 2 / 3, 2 / 3, 2, 1 / 4])
