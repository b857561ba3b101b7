import json
import math

import numpy as np
import pytest

from road_context_ros.api import RoadContext
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level, Road
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.image_files import read_image
from road_context_ros.narrowing.cues import CUES
from road_context_ros.narrowing.fusion import CueOutput, screened
from road_context_ros.narrowing.model import CUE_PROBABILITIES
from road_context_ros.narrowing.settings import NarrowingSettings
from road_context_ros.narrowing.task import MODELS
from road_context_ros.scenery.road import BANKS
from road_context_ros.scenery.stage import Pose

MEASURED = {
    "camera_height": Pose.height,
    "camera_fov": 2 * math.atan(0.5 / Pose.focal),
    "camera_pitch": -0.014,
    "base_frame": "chassis",
}


@pytest.fixture(scope="module")
def default():
    return MODELS.load(NarrowingSettings(), Runtime())


@pytest.mark.parametrize("level", list(Level)[1:])
@pytest.mark.parametrize("cue", CUES)
def test_a_failed_cue_abstains_and_the_level_stands(default, road, level, cue):
    seen = default.run(CameraImage.of(road(Road.MAJOR, 0.0, level)))
    noise = np.random.default_rng(0).normal(0, 1000, seen[cue].shape).astype(np.float32)
    for failed in (noise, 0 * noise, np.nan * noise):
        fused = default.fuse(seen | {cue: failed})
        assert fused["logits"].argmax() == level - 1
        # Among the corridor's 24 numbers, noise can pass for a road. It is outvoted.
        if failed is not noise or cue != "corridor":
            assert np.isnan(fused[CUE_PROBABILITIES][:, 0]).tolist() == [
                name == cue for name in CUES
            ]


def test_every_cue_votes_on_a_road_that_most_find_strange():
    def voters(is_ood):
        answers = [
            CueOutput(np.ones((1, 4)), np.zeros((1, 3)), np.array([s], float)) for s in is_ood
        ]
        return np.isfinite(screened(answers)[:, 0, 0]).sum()

    assert [voters(np.arange(5) < count) for count in range(6)] == [5, 4, 3, 5, 5, 5]


@pytest.mark.parametrize("level", list(BANKS))
def test_the_free_width_is_measured_in_the_base_frame(road, level):
    (left, right, _), image = BANKS[level], road(Road.MAJOR, 0.0, level)
    (exact,), (guessed,) = (RoadContext("narrowing", p).frame(0, image) for p in (MEASURED, {}))
    assert exact.free_width == pytest.approx(right - left, rel=0.2)
    assert (exact.frame_id, exact.approximate, guessed.approximate) == ("chassis", False, True)
    assert exact.cue_names == CUES
    assert np.median(exact.cue_confidences) > 0.5


def test_no_width_without_banks_and_no_confidence_without_an_image(road):
    context = RoadContext("narrowing")
    (bare,), (black,) = context.frame(0, road()), context.frame(1, 0 * road())
    assert bare.level is Level.LEVEL_1
    assert np.isnan([bare.free_width, black.free_width, *black.cue_confidences]).all()
    assert len(black.cue_confidences) == len(black.cue_names)


def test_adapting_teaches_every_cue_a_citys_own_criteria(cli, class_folders, tmp_path):
    # This city calls any bank level 3, and wants a town's streets watched.
    stricter = {"1": (Road.MAJOR, 1), "2": (Road.CITY, 1), "3": (Road.MAJOR, 2)}
    labelled = class_folders({k: (road, Level(snow)) for k, (road, snow) in stricter.items()})
    outcome = cli("train", "narrowing", labelled, "--out", tmp_path / "model")
    scores = json.loads(outcome.out)
    assert scores["before"]["accuracy"] < 0.4 < 0.9 < scores["after"]["accuracy"]
    assert "class 3 is thin" in outcome.err
    image = labelled / "3/drive0/0.jpg"
    (line,) = cli("predict", "narrowing", image, "--model", tmp_path / "model").lines
    assert line["label"] == "3"
    assert min(line["cues"].values()) > 0.5


def test_real_frames_with_no_snow_are_level_1(real_data, default):
    files = sorted(real_data.glob("scenes/*/*.jpg"))[::12]
    levels = [default.predict(read_image(file)).top_class for file in files]
    assert levels.count(Level.LEVEL_1) > 0.95 * len(files)
