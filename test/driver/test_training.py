"""Each kind of method trains on drawn cabins, and its folder runs as the node runs it."""

import cv2
import numpy as np
import pytest
import timm
import torch

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.task import MODELS
from road_context_ros.driver.train import adapt, default, vgg
from road_context_ros.driver.train.body_detector import BodyDetector
from road_context_ros.driver.train.dataset import CabinDataset
from road_context_ros.driver.train.fitting import batches, infer
from road_context_ros.driver.train.train import TRAINERS
from road_context_ros.evaluation.classification import predict_manifest, score_predictions
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.task import Training
from road_context_ros.training.hog import block_features, cell_histograms

ACTIVITIES = {name: name for name in ("safe", "phone_right", "reaching_behind")}


def score(folder, manifest):
    classifier = MODELS.load(DriverSettings(model=str(folder)), Runtime())
    return score_predictions(
        classifier.classes.texts(), *predict_manifest(classifier, Evaluation(manifest=manifest))
    )


@pytest.fixture
def small_vgg(monkeypatch):
    """VGG-16's layers, narrow and untrained, so that nothing is downloaded."""
    widths = [8, 8, "M", 16, 16, "M", 16, 16, 16, "M", 32, 32, 32, "M", 32, 32, 32, "M"]
    torch.manual_seed(0)
    network = timm.models.VGG(widths, mlp_ratio=2)
    for weights in network.parameters():
        if weights.ndim > 1:
            torch.nn.init.kaiming_normal_(weights)
    monkeypatch.setattr(timm, "create_model", lambda *_, **__: network)
    monkeypatch.setattr(vgg, "LEARNING_RATE", 1e-3)


def test_every_listed_method_has_a_trainer():
    assert list(MODELS.methods) == list(TRAINERS)


@pytest.mark.usefixtures("small_vgg")
@pytest.mark.parametrize("method", ["svc-hog", "svc-box-pca", "cnn", "pseudo-label"])
def test_a_method_learns_and_its_folder_runs(method, write_cabins, tmp_path):
    manifest = write_cabins("cabins", ACTIVITIES, range(6), each=2)
    boxes = [f"{file.name},10,30,250,220" for file in sorted(manifest.parent.glob("*.jpg"))[::3]]
    manifest.with_name("boxes.csv").write_text("\n".join(["path,x0,y0,x1,y1", *boxes]))
    out, unlabelled = tmp_path / "model", write_cabins("more", ACTIVITIES, [7], each=1).parent
    MODELS.train(
        Training(manifest=manifest, out=out, method=method, epochs=40, unlabelled=(unlabelled,)),
        DriverSettings(),
    )
    assert ModelFolder.load("driver", out).card.method == method
    assert score(out, manifest)["accuracy"] >= 0.8


def test_the_default_recipe_trains_on_its_own_labels(write_cabins, tmp_path, monkeypatch, caplog):
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, **_: create(name, depths=(1, 1, 1, 1)))
    manifest = write_cabins("cabins", ACTIVITIES, range(2), each=1)
    request = Training(manifest=manifest, out=tmp_path, epochs=1, unlabelled=(manifest.parent,))
    dataset = CabinDataset.prepare(request)
    with caplog.at_level("INFO", default.log.name):
        network = default.train_convnext(dataset)
    counts = [r.args[-1] for r in caplog.records if r.name == default.log.name]
    assert counts[0] == len(dataset.images) < counts[-1]
    assert np.isfinite(infer(network, batches(dataset.images, network.size), "logits")).all()


def test_the_weights_read_back_from_onnx_give_the_same_answer():
    classifier = MODELS.load(DriverSettings(), Runtime())
    pixels = render_cabin("drinking", 0)
    restored = infer(
        adapt.restore(classifier.model),
        batches([pixels], classifier.network.resized(CameraImage.of(pixels)).shape[1::-1]),
        "logits",
    )
    np.testing.assert_allclose(
        restored, classifier.run(CameraImage.of(pixels))["logits"], atol=0.05
    )


def test_adapting_finds_the_wheel_and_learns_what_is_familiar(write_cabins, tmp_path, caplog):
    def other_car(image):
        image[::8] //= 2
        return cv2.flip(image, 1)

    activities = {"phone_right": "phone_left", "texting_left": "texting_right"}
    manifest = write_cabins("mine", activities, range(16), each=1, change=other_car)
    later = write_cabins("later", activities, range(20, 24), each=1, change=other_car)
    assert score("", later)["unknown"] == 1
    for file in manifest.parent.glob("1?_phone_left_0.jpg"):
        cv2.imwrite(str(file.with_stem(f"black{file.stem}")), np.zeros((240, 320, 3), np.uint8))
        with manifest.open("a") as rows:
            rows.write(f"\nblack{file.name},phone_left,driver{file.stem[:2]}")
    scores = MODELS.train(
        Training(manifest=manifest, out=tmp_path / "model", epochs=2), DriverSettings()
    )
    assert scores["before"]["accuracy"] == 0 < scores["after"]["accuracy"]
    assert "smeared pictures are not learned from" in caplog.text
    assert "class drinking is thin" in caplog.text
    assert ModelFolder.load("driver", tmp_path / "model").card.preprocessing["right_hand_drive"]
    assert score(tmp_path / "model", later)["accuracy"] >= 0.75
    assert score(tmp_path / "model", write_cabins("old", ACTIVITIES, [1], each=1))["unknown"] == 1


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


def test_a_covered_camera_is_refused_before_training(write_cabins, tmp_path):
    manifest = write_cabins("cabins", ACTIVITIES, [1, 2], each=1, change=np.zeros_like)
    with pytest.raises(InputError, match="held out to calibrate is black"):
        MODELS.train(Training(manifest=manifest, out=tmp_path / "model"), DriverSettings())


def test_sharp_images_show_each_activity_as_often_and_thumbnails_count_less():
    sharp, thumbnail = np.zeros((240, 320, 3)), np.zeros((60, 80, 3))
    sample_weights = default.sample_weights_of([sharp] * 4 + [thumbnail], np.array([0, 0, 0, 7, 7]))
    np.testing.assert_allclose(sample_weights, [2 / 3, 2 / 3, 2 / 3, 2, 1 / 4])


def test_hog_equals_scikit_images():
    reference = pytest.importorskip("skimage.feature")
    image = np.random.default_rng(0).random((48, 64, 3)) * 255
    expected = reference.hog(image.mean(axis=2), cells_per_block=(2, 2))
    ours = block_features(cell_histograms(torch.from_numpy(image)[None]))[0]
    np.testing.assert_allclose(ours, expected, atol=1e-4)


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
