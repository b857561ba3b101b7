import cv2
import numpy as np
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.task import MODELS
from road_context_ros.driver.train import adapt
from road_context_ros.driver.train.network import batches, infer
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.task import Training

ACTIVITIES = {name: name for name in ("safe", "phone_right", "reaching_behind")}


def test_the_weights_read_back_from_onnx_give_the_same_answer():
    classifier = MODELS.load(DriverSettings(), Runtime())
    pixels = render_cabin("drinking", 0)
    restored = infer(
        adapt.restore(classifier.folder),
        batches([pixels], classifier.network.resized(CameraImage.of(pixels)).shape[1::-1]),
        "logits",
    )
    np.testing.assert_allclose(
        restored, classifier.run(CameraImage.of(pixels))["logits"], atol=0.05
    )


def test_adapting_finds_the_wheel_and_learns_what_is_familiar(
    write_cabins, train, score, tmp_path, caplog
):
    def other_car(image):
        image[::8] //= 2
        return cv2.flip(image, 1)

    activities = {"phone_right": "phone_left", "texting_left": "texting_right"}
    manifest = write_cabins("mine", activities, range(16), each=1, change=other_car)
    later = write_cabins("later", activities, range(20, 24), each=1, change=other_car)
    assert score(later, model="")["unknown"] == 1
    for file in manifest.parent.glob("1?_phone_left_0.jpg"):
        cv2.imwrite(str(file.with_stem(f"black{file.stem}")), np.zeros((240, 320, 3), np.uint8))
        with manifest.open("a") as rows:
            rows.write(f"\nblack{file.name},phone_left,driver{file.stem[:2]}")
    scores = train(manifest, epochs=2)
    assert scores["before"]["accuracy"] == 0 < scores["after"]["accuracy"]
    assert "smeared pictures are not learned from" in caplog.text
    assert "class drinking is thin" in caplog.text
    assert ModelFolder.load("driver", tmp_path / "model").card.preprocessing["right_hand_drive"]
    assert score(later)["accuracy"] >= 0.75
    assert score(write_cabins("old", ACTIVITIES, [1], each=1))["unknown"] == 1


def test_a_covered_camera_is_refused_before_training(write_cabins, tmp_path):
    manifest = write_cabins("cabins", ACTIVITIES, [1, 2], each=1, change=np.zeros_like)
    with pytest.raises(InputError, match="held out to calibrate is black"):
        MODELS.train(Training(manifest=manifest, out=tmp_path / "model"), DriverSettings())
