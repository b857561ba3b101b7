import json

import pytest
import torch

from road_context_ros.core.results import Road
from road_context_ros.road_type.train import paper_networks

BOTH, CAMERA, RADAR_ALONE = ("camera", "radar"), ("camera",), ("radar",)


@pytest.mark.parametrize("family", ["nn", "svm"])
@pytest.mark.parametrize(
    ("source", "sensors"), [("image", CAMERA), ("radar", RADAR_ALONE), ("combined", BOTH)]
)
def test_each_paper_method_learns_and_runs(
    cli, paired_manifest, drive, tmp_path, monkeypatch, family, source, sensors
):
    def with_telling_strengths(scan, kind):
        return {name: scan[name][:16] + 30 * kind * (name == "rcs") for name in scan}

    monkeypatch.setattr(paper_networks, "BATCH", 4)
    model, epochs = tmp_path / "model", 60 if source == "radar" else 4
    manifest = paired_manifest(columns=with_telling_strengths)
    flags = ("--out", model, "--method", f"{family}-{source}", "--epochs", epochs)
    scores = json.loads(cli("train", "road_type", manifest, *flags).out)
    assert scores["samples"] == 9
    assert scores["accuracy"] > 0.6
    results = drive(
        (3, Road.CITY, Road.CITY), **{"road_type.model": str(model), "road_type.smoothing": 0}
    )
    assert {result.sensors for result in results} - {()} == {sensors}


def test_the_dense_layers_are_the_papers():
    image, slots = torch.zeros(2, 128, 128, 3, dtype=torch.uint8), torch.rand(2, 256)

    def widths(*inputs):
        return [len(layer.bias) for layer in paper_networks.PaperNetwork(inputs).dense[::2]]

    assert widths(image) == [256, 256, 3]
    assert widths(slots) == [200, 256, 3]
    assert widths(image, slots) == [256, 3]
