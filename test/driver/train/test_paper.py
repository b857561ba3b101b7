import cv2
import numpy as np
import pytest
import timm
import torch

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Activity
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.task import MODELS
from road_context_ros.driver.train import svc, vgg
from road_context_ros.driver.train.body_detector import BodyDetector
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.task import Training
from road_context_ros.training.onnx_graphs import stored_weights
from road_context_ros.training.svm import Kernel

ACTIVITIES = {name: name for name in ("safe", "phone_right", "reaching_behind")}


@pytest.fixture
def small_vgg(monkeypatch):
    """VGG-16's layers, narrow and untrained, so that nothing is downloaded."""
    widths = [8, 8, "M", 16, 16, "M", 16, 16, 16, "M", 32, 32, 32, "M", 32, 32, 32, "M"]
    torch.manual_seed(0)
    network = timm.models.VGG(widths, mlp_ratio=1 / 32)
    for weights in network.parameters():
        if weights.ndim > 1:
            torch.nn.init.kaiming_normal_(weights)
    monkeypatch.setattr(timm, "create_model", lambda *_, **__: network)
    monkeypatch.setattr(vgg, "LEARNING_RATE", 1e-3)
    monkeypatch.setattr(vgg, "DROPOUT", 0.0)


@pytest.fixture
def cabins(write_cabins):
    manifest = write_cabins("cabins", ACTIVITIES, range(8), each=1)
    boxes = [f"{file.name},10,30,250,220" for file in sorted(manifest.parent.glob("*.jpg"))[::4]]
    manifest.with_name("boxes.csv").write_text("\n".join(["path,x0,y0,x1,y1", *boxes]))
    return manifest


@pytest.mark.usefixtures("small_vgg")
@pytest.mark.parametrize("method", [name for name in MODELS.methods if name != "convnext"])
def test_a_method_learns_and_its_folder_runs(method, cabins, write_cabins, train, score, tmp_path):
    unlabelled = write_cabins("more", ACTIVITIES, [9], each=1).parent
    train(cabins, method=method, epochs=60, unlabelled=(unlabelled,))
    classifier = MODELS.load(DriverSettings(model=str(tmp_path / "model")), Runtime())
    has_maps = "activation" in classifier.run(CameraImage.of(render_cabin("safe", 0)))
    assert classifier.folder.card.method == method
    assert has_maps == (method in {"vgg-gap", "ensemble", "pseudo-label"})
    assert score(write_cabins("unseen", ACTIVITIES, range(20, 24), each=1))["log_loss"] < 0.8


def test_a_right_hand_drive_model_is_trained_as_it_is_run(write_cabins, train, tmp_path):
    hands = {"phone_right": "phone_left", "phone_left": "phone_right"}
    manifest = write_cabins("cabins", hands, range(6), each=1, change=np.fliplr)
    train(manifest, right_hand_drive=True, method="svc-hog")
    settings = DriverSettings(model=str(tmp_path / "model"), right_hand_drive=True)
    classifier = MODELS.load(settings, Runtime())
    assert classifier.folder.card.preprocessing["right_hand_drive"]
    for drawn, label in hands.items():
        image = CameraImage.of(cv2.flip(render_cabin(drawn, 0, 20), 1))
        assert Activity.texts()[classifier.predict(image).scores.argmax()] == label


def test_an_svc_folder_holds_only_its_support_vectors(write_cabins, train, tmp_path, monkeypatch):
    monkeypatch.setattr(svc, "KERNELS", [Kernel("rbf", 1e-3)])
    train(write_cabins("cabins", ACTIVITIES, range(3), each=10), method="svc-pixels")
    folder = ModelFolder.load("driver", tmp_path / "model")
    images = sum(w.size for w in stored_weights(folder.network("head")).values() if 9216 in w.shape)
    assert 3 < images / 9216 < 0.8 * folder.card.training["samples"] == 48


@pytest.mark.parametrize(
    ("method", "activities", "seeds", "cause"),
    [
        ("cnn", ACTIVITIES, [1], "two or more groups"),
        ("cnn", {"safe": "safe"}, [1, 2], "two or more activities"),
        ("svc-pixels", ACTIVITIES, [1, 2], "three or more groups"),
        ("pseudo-label", ACTIVITIES, [1, 2], "--unlabelled"),
    ],
)
def test_bad_requests_name_their_cause(write_cabins, tmp_path, method, activities, seeds, cause):
    manifest = write_cabins("cabins", activities, seeds, each=1)
    with pytest.raises(InputError, match=cause):
        MODELS.train(
            Training(manifest=manifest, out=tmp_path / "model", method=method), DriverSettings()
        )
    assert not (tmp_path / "model").exists()


def test_the_body_detector_follows_a_body_that_it_has_not_seen():
    random = np.random.default_rng(0)
    torch.manual_seed(0)

    def scene(left):
        image = random.integers(40, size=(96, 128, 3), dtype=np.uint8)
        cv2.ellipse(image, (round(128 * (left + 0.25)), 48), (26, 32), 0, 0, 360, (220,) * 3, -1)
        return image, np.array([left, 0.1, left + 0.5, 0.9])

    images, boxes = zip(*map(scene, np.linspace(0, 0.5, 16)), strict=True)
    detector = BodyDetector(images, dict(enumerate(boxes)), (128, 96), seed=0)
    for image, box in map(scene, (0.05, 0.45)):
        np.testing.assert_allclose(detector(torch.from_numpy(image)), box, atol=0.12)
