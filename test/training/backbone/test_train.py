"""`train backbone` from a manifest. The teachers are stand-ins, so that nothing is downloaded."""

import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import timm
import torch

from road_context_ros.core.results import ObjectClass
from road_context_ros.datasets.scenes import read_scenes
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.network import Network
from road_context_ros.task import Training
from road_context_ros.training.backbone import fitting, train
from road_context_ros.training.backbone.dataset import build_dataset
from road_context_ros.training.linear_head import unit
from road_context_ros.training.teachers.detr import DetrTeacher
from road_context_ros.training.teachers.siglip import SiglipTeacher

CAR, LIGHT = 3, 10  # COCO's ids


@pytest.fixture(autouse=True)
def teachers(monkeypatch, tmp_path):
    def detr(_):
        logits = 10 * torch.eye(92)[[CAR, CAR, LIGHT, 91]]
        logits[1, CAR] -= 1
        boxes = torch.tensor([[0.5, 0.6, 0.2, 0.2]] * 2 + [[0.8, 0.2, 0.05, 0.1]] * 2)
        return SimpleNamespace(logits=logits[None], pred_boxes=boxes[None])

    def vision_model(rgb):
        return SimpleNamespace(pooler_output=torch.nn.functional.avg_pool2d(rgb, 56).flatten(1))

    siglip = SimpleNamespace(vision_model=vision_model, dtype=torch.float32)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(DetrTeacher, "_model", staticmethod(detr))
    monkeypatch.setattr(SiglipTeacher, "_model", siglip)
    monkeypatch.setattr(SiglipTeacher, "embed_texts", lambda _, texts: unit(np.ones((3, 48))))


@pytest.fixture
def manifest(samples, tmp_path):
    """Ten roads, of which the first has a box and the last has no label."""
    rows = ["path,label,group"]
    for index, (scene, sample) in enumerate(samples):
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), sample.image().resized((320, 180)))
        rows.append(f"{index}.jpg,{scene.road.text * (index < 9)},{index}")
    (tmp_path / "boxes.csv").write_text("path,x0,y0,x1,y1,class\n0.jpg,10,90,50,120,bus")
    (tmp_path / "frames.csv").write_text("\n".join(rows))
    return tmp_path / "frames.csv"


@pytest.mark.parametrize("drawings", [False, True])
def test_teachers_label_what_the_manifest_leaves_out(manifest, drawings):
    request = Training(manifest=manifest, out=manifest, drawings=drawings)
    dataset = build_dataset(read_scenes(manifest), np.arange(10) == 5, request)
    own, taught = (sample.boxes for sample in dataset.samples[:2])
    assert own.classes.tolist() == [ObjectClass.BUS, ObjectClass.TRAFFIC_LIGHT]
    assert taught.classes.tolist() == [ObjectClass.CAR, ObjectClass.TRAFFIC_LIGHT]
    assert [*taught.xyxy[0], taught.scores[0]] == pytest.approx([128, 90, 192, 126, 0.99], abs=1e-3)
    assert dataset.classes[0].sum(axis=1) == pytest.approx(1)
    assert np.flatnonzero(dataset.sample_weights == 0).tolist() == [5]
    assert len(dataset.samples) - 10 == dataset.drawn.sum() == drawings


def test_the_largest_person_is_the_driver(monkeypatch):
    boxes = torch.tensor([[0.2, 0.5, 0.1, 0.2], [0.6, 0.5, 0.4, 0.8], [0.5, 0.5, 1, 1]])
    found = SimpleNamespace(logits=10 * torch.eye(92)[None, [1, 1, CAR]], pred_boxes=boxes[None])
    monkeypatch.setattr(DetrTeacher, "_model", staticmethod(lambda _: found))
    box = DetrTeacher().largest_person(np.zeros((24, 32, 3), np.uint8))
    assert box == pytest.approx([0.4, 0.1, 0.8, 0.9])


def test_training_writes_three_models_on_one_int8_backbone(manifest, cli, tmp_path, monkeypatch):
    create, fit, trained = timm.create_model, train.fit, []
    monkeypatch.setattr(timm, "create_model", lambda name, **_: create(name))
    monkeypatch.setattr(fitting, "PIXELS", 192 * 96)
    monkeypatch.setattr(train, "CALIBRATION_IMAGES", 4)
    monkeypatch.setattr(train, "fit", lambda *given: (fit(*given), trained.append(given[1])))
    outcome = cli("train", "backbone", manifest, "--out", tmp_path / "out", "--epochs", 1)

    models = [ModelFolder.load(t, tmp_path / "out" / t) for t in json.loads(outcome.out)["models"]]
    assert [model.card.task for model in models] == ["road_type", "vehicles", "lane"]
    assert len({model.hashes["backbone"] for model in models}) == 1
    image = cv2.resize(cv2.imread(str(tmp_path / "0.jpg")), (320, 96))[np.newaxis]
    exported = Network(models[0].network("backbone")).run({"picture": image})
    exact = trained[0].backbone(torch.from_numpy(image))[0].detach().numpy()
    assert np.corrcoef(exported["features"].ravel(), exact.ravel())[0, 1] > 0.95
    for model in models:
        outcome = cli("predict", model.card.task, tmp_path / "0.jpg", "--model", model.folder)
        assert outcome.code == 0
