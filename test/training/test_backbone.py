"""Training the backbone and adapting its dense heads, on simulated roads."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Road
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.network import Network
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose
from road_context_ros.task import Training
from road_context_ros.training.augmentation import DOUBTFUL, stacked_view, whole_view
from road_context_ros.training.backbone.dataset import BackboneDataset
from road_context_ros.training.backbone.fitting import MultiTaskNetwork, fit
from road_context_ros.training.backbone.simulated import simulated_samples
from road_context_ros.training.backbone.train import save_models
from road_context_ros.training.linear_head import unit
from road_context_ros.training.samples import find_vanishing


@pytest.fixture(scope="module")
def samples():
    return list(simulated_samples(10))


def test_the_vanishing_point_is_found_from_the_lines_alone(samples):
    for scene, sample in samples:
        found = find_vanishing(sample.lines, sample.size)
        if scene.road is Road.HIGHWAY:
            assert found == pytest.approx(sample.vanishing, abs=4)
        elif scene.winter:
            assert found is None


@pytest.mark.parametrize("seed", range(12))
def test_boxes_move_with_the_image(samples, seed):
    bgr = np.zeros((432, 768, 3), np.uint8)
    bgr[200:260, 330:420] = 255
    lit = bgr[..., 0]
    boxes = np.array([[330, 200, 420, 260, 1, 1.0]])
    sample = replace(samples[0][1], image=lambda: CameraImage.of(bgr), boxes=boxes, road=lit)
    random = np.random.default_rng(seed)
    for view in (
        whole_view(sample, (640, 352), random),
        stacked_view([sample] * 2, (640, 352), random),
    ):
        for box in [] if view.boxes is None else view.boxes[view.boxes[:, 4] > DOUBTFUL]:
            left, top, right, bottom = (box[:4] / 4).round().astype(int)
            assert view.maps[1, top:bottom, left:right].mean() > 0.85


def test_training_writes_three_models_on_one_int8_backbone(samples, tmp_path, cli, road):
    torch.manual_seed(0)
    count = len(samples)
    chances = np.append(np.ones(count - 2), [0, 0])
    dataset = BackboneDataset(
        [sample for _, sample in samples],
        np.array([scene.road.text for scene, _ in samples]),
        unit(np.random.default_rng(0).normal(size=(count, 256))).astype(np.float32),
        [np.eye(4, dtype=np.float32)[[scene.road - 1 for scene, _ in samples]]],
        chances,
        np.array([float(len(sample.boxes) > 0) for _, sample in samples]),
        np.arange(count) < 2,
    )
    learner = MultiTaskNetwork([4], pretrained=False)
    losses = [sum(step.values()) for step in fit(learner, dataset, 2, 0)]
    assert np.isfinite(losses).all()
    save_models(learner, dataset, Training(manifest=tmp_path / "m.csv", out=tmp_path / "out"))

    models = [
        ModelFolder.load(task, tmp_path / "out" / task)
        for task in ("road_type", "vehicles", "lane")
    ]
    assert len({model.hashes["backbone"] for model in models}) == 1
    image = cv2.resize(road(), (320, 96))[np.newaxis]
    exported = Network(models[0].network("backbone")).run({"picture": image})
    exact = learner.backbone(torch.from_numpy(image))[0].detach().numpy()
    assert np.corrcoef(exported["features"].ravel(), exact.ravel())[0, 1] > 0.95
    cv2.imwrite(str(tmp_path / "a.png"), road())
    for model in models:
        assert (
            cli("predict", model.card.task, tmp_path / "a.png", "--model", model.folder).code == 0
        )


@pytest.fixture(scope="module")
def negatives(tmp_path_factory):
    """A camera that the default has never met: its images are negatives."""
    folder = tmp_path_factory.mktemp("negatives")
    frames, boxes, lanes = ["path,group"], ["path,x0,y0,x1,y1,class"], []
    for index in range(20):
        pose = Pose(offset=0.3 * (index % 3 - 1))
        stage = stage_road(
            Scene(Road.HIGHWAY, seed=index), 9.0 * index, (640, 360), pose, 9 + index
        )
        cv2.imwrite(str(folder / f"{index}.png"), 255 - stage.pixels)
        frames.append(f"{index}.png,drive{index // 4}")
        boxes += [f"{index}.png,{','.join(map(str, car.round(1)))},car" for car in stage.cars]
        lanes.append(json.dumps({"path": f"{index}.png", "lanes": np.array(stage.lines).tolist()}))
    for name, lines in (("frames.csv", frames), ("boxes.csv", boxes), ("lanes.jsonl", lanes)):
        (folder / name).write_text("\n".join(lines))
    return folder / "frames.csv"


@pytest.mark.parametrize(("task", "score"), [("vehicles", "ap50"), ("lane", "edges_found")])
def test_adapting_changes_only_the_head_and_scores_unseen_groups(
    cli, negatives, tmp_path, task, score
):
    outcome = cli("train", task, negatives, "--out", tmp_path / "new", "--epochs", 15)
    scores = json.loads(outcome.out)
    assert "only 16 pictures" in outcome.err
    assert scores["after"]["frames"] == 4
    assert scores["after"][score] >= scores["before"][score]
    old, new = ModelFolder.load(task), ModelFolder.load(task, tmp_path / "new")
    assert {name for name in old.hashes if old.hashes[name] != new.hashes[name]} == {"head"}
    assert new.card.scores == scores["after"]


@pytest.mark.parametrize(("twin", "warned"), [("drive0", False), ("drive9", True)])
def test_a_near_twin_in_another_group_is_reported(cli, negatives, tmp_path, twin, warned):
    folder = shutil.copytree(negatives.parent, tmp_path / "frames")
    cv2.imwrite(str(folder / "1.png"), cv2.blur(cv2.imread(str(folder / "0.png")), (3, 3)))
    (folder / "frames.csv").write_text(f"path,group\n0.png,drive0\n1.png,{twin}\n8.png,drive2")
    outcome = cli("train", "lane", folder / "frames.csv", "--out", tmp_path / "new", "--epochs", 1)
    assert (outcome.code, "2 pictures have a near twin" in outcome.err) == (0, warned)


@pytest.mark.parametrize(
    ("task", "cause"), [("vehicles", "no boxes"), ("lane", "no lines"), ("backbone", "road type")]
)
def test_images_without_the_tasks_labels_are_refused(cli, road, tmp_path, task, cause):
    cv2.imwrite(str(tmp_path / "a.png"), road())
    (tmp_path / "frames.csv").write_text("path\na.png\n")
    outcome = cli("train", task, tmp_path / "frames.csv", "--out", tmp_path / "new")
    assert (outcome.code, cause in outcome.err, (tmp_path / "new").exists()) == (1, True, False)
