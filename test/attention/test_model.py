"""The shipped model. It never learned from the drawn driver, who checks wiring, not accuracy."""

import json
import math
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from road_context_ros.attention.evaluate import roc_auc
from road_context_ros.attention.settings import AttentionSettings
from road_context_ros.attention.task import MODELS
from road_context_ros.camera.face_views import FACE, transform, warp
from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.status import Status
from road_context_ros.inference.model_folder import SHIPPED
from road_context_ros.inference.runtime import Runtime
from road_context_ros.scenery.face import render_driver

ROADS = Path(__file__).parents[3] / "shared" / "data" / "road_type"


def predict(pixels, **settings):
    return MODELS.load(AttentionSettings(**settings), Runtime()).predict(CameraImage.of(pixels))


@pytest.mark.parametrize("scale", [0.5, 1, 3])
def test_the_face_is_given_in_the_cameras_own_pixels(scale):
    seen = predict(cv2.resize(render_driver(), None, fx=scale, fy=scale))
    centre = np.reshape(seen.face, (2, 2)).mean(axis=0) / scale
    assert centre == pytest.approx([380, 160], abs=20)
    assert np.divide(seen.eyes, scale) == pytest.approx([354, 142, 406, 142], abs=8)


def test_yaw_is_positive_towards_the_pictures_right():
    left, ahead, right = (predict(render_driver(yaw=yaw)).yaw for yaw in (-0.6, 0, 0.6))
    assert left < -0.25 < ahead < 0.25 < right


def test_eyes_are_open_closed_or_unknown_behind_sunglasses():
    assert predict(render_driver()).eyes_closed < 0.5
    assert predict(render_driver(eyes="closed")).eyes_closed > 0.5
    dark = predict(render_driver(eyes="sunglasses"))
    assert dark.status is Status.OK
    assert math.isnan(dark.eyes_closed)


def test_an_empty_seat_gives_nulls_and_the_reason():
    line = predict(render_driver(driver=False)).to_json()
    assert line.pop("reason") == "no face is seen"
    assert line.pop("status") == Status.UNCERTAIN
    assert line == dict.fromkeys(
        ["face", "yaw", "pitch", "roll", "eyes_closed", "yawning", "phone"]
    )


@pytest.mark.parametrize(("side", "x"), [("auto", 380), ("right", 380), ("left", 120)])
def test_the_driver_is_the_larger_face_unless_a_side_is_set(side, x):
    x0, _, x1, _ = predict(render_driver(passenger=True), driver_side=side).face
    assert x0 < x < x1


def test_a_picture_of_any_shape_gets_an_answer():
    model, random = MODELS.load(AttentionSettings(), Runtime()), np.random.default_rng(0)
    for size in [(1, 1), (2000, 1), (3, 900), *random.integers(1, 400, (8, 2)).tolist()]:
        seen = model.infer(CameraImage.of(cv2.resize(render_driver(), size)))
        assert seen.status or 0 <= seen.face[0] < seen.face[2] <= size[0]


def test_a_view_shows_a_point_where_its_matrix_puts_it():
    random = np.random.default_rng(0)
    for size in random.uniform(40, 500, 8):
        gray, spot = np.zeros((701, 903), np.uint8), random.integers(340, 360, 2)
        cv2.circle(gray, spot.tolist(), round(size / 10), 255, -1)
        matrix = FACE.matrix(np.array([350, 350]), size, random.uniform(-30, 30))
        moments = cv2.moments(warp(gray, matrix, FACE.pixels))
        found = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        assert found == pytest.approx(transform(matrix, spot), abs=0.2)


def test_a_damaged_correction_is_refused(tmp_path):
    card = shutil.copytree(SHIPPED / "attention", tmp_path / "model") / "model.json"
    damaged = {"calibration": {"phone": {"weights": [1.0], "bias": 0}}}
    card.write_text(json.dumps(json.loads(card.read_text()) | damaged))
    with pytest.raises(InputError, match=r"model\.json"):
        predict(render_driver(), model=str(card.parent))


def test_auc_halves_ties_and_counts_unknowns_as_wrong():
    assert roc_auc(np.array([0.9, 0.5]), np.array([0.5, 0.1])) == 0.875
    assert roc_auc(np.array([0.9, np.nan]), np.array([0.1, np.nan])) == 0.25


@pytest.mark.skipif(not ROADS.is_dir(), reason="needs the real pictures in ../shared/data")
def test_roads_seldom_show_a_face():
    model = MODELS.load(AttentionSettings(), Runtime())
    statuses = [model.predict_file(road).status for road in sorted(ROADS.rglob("*.jpg"))[::15]]
    assert statuses.count(Status.OK) <= 0.1 * len(statuses)
