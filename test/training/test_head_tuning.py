import json
import shutil

import cv2
import numpy as np
import pytest

from road_context_ros.core.results import Road
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose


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
    strict = "--set", "lane.min_confidence=0.6"  # The default finds these lines, but faintly.
    outcome = cli("train", task, negatives, "--out", tmp_path / "new", "--epochs", 15, *strict)
    scores = json.loads(outcome.out)
    assert "only 16 pictures" in outcome.err
    assert scores["after"]["frames"] == 4
    assert scores["after"][score] > scores["before"][score] + 0.2
    old, new = ModelFolder.load(task), ModelFolder.load(task, tmp_path / "new")
    assert {name for name in old.hashes if old.hashes[name] != new.hashes[name]} == {"head"}
    assert new.card.scores == scores["after"]


@pytest.mark.parametrize(("twin", "warned"), [("drive0", False), ("drive9", True)])
def test_a_near_duplicate_in_another_group_is_reported(
    cli, negatives, tmp_path, twin, warned, interrupted_at
):
    folder = shutil.copytree(negatives.parent, tmp_path / "frames")
    cv2.imwrite(str(folder / "1.png"), cv2.blur(cv2.imread(str(folder / "0.png")), (3, 3)))
    (folder / "frames.csv").write_text(f"path,group\n0.png,drive0\n1.png,{twin}\n8.png,drive2")
    with interrupted_at(0):
        outcome = cli("train", "lane", folder / "frames.csv", "--out", tmp_path / "new")
    assert ("2 pictures have a near duplicate" in outcome.err) == warned


@pytest.mark.parametrize(
    ("task", "cause"), [("vehicles", "no boxes"), ("lane", "no lines"), ("backbone", "road type")]
)
def test_images_without_the_tasks_labels_are_refused(cli, road, tmp_path, task, cause):
    cv2.imwrite(str(tmp_path / "a.png"), road())
    (tmp_path / "frames.csv").write_text("path\na.png\n")
    outcome = cli("train", task, tmp_path / "frames.csv", "--out", tmp_path / "new")
    assert (outcome.code, cause in outcome.err, (tmp_path / "new").exists()) == (1, True, False)
