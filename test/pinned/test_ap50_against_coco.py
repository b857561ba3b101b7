"""`evaluate vehicles` against a COCO evaluator, which is given the boxes of `predict vehicles`."""

import json

import cv2
import numpy as np
import pytest

from road_context_ros.core.results import Road
from road_context_ros.scenery.road import Scene, stage_road

coco = pytest.importorskip("faster_coco_eval")

WIDTH, HEIGHT = 960, 540
MIN_HEIGHT = 16
FRAMES = 16


def write_scenes(folder):
    """Labels are shifted, dropped, doubled, invented and misnamed. Far ones are too small."""
    random, labels = np.random.default_rng(0), []
    for index in range(FRAMES):
        scene = Scene((Road.CITY, Road.HIGHWAY)[index % 2], seed=index)
        stage = stage_road(scene, 23.0 * index, (WIDTH, HEIGHT), gap=8.0 + 2 * index)
        cv2.imwrite(str(folder / f"{index}.jpg"), stage.pixels)
        invented = np.array([0, 0, 70, 50]) + np.tile(random.uniform(0, 450, 2), 2)
        for box in np.array([*stage.cars, invented]):
            for _ in range(random.choice([0, 1, 2], p=[0.15, 0.75, 0.1])):
                shift = random.uniform(-0.2, 0.2, 4) * np.tile(box[2:] - box[:2], 2)
                moved = (box + shift).clip(0, (WIDTH, HEIGHT) * 2).round(1)
                if (moved[2:] - moved[:2] > 2).all():
                    labels.append((index, moved, random.choice(["car", "truck"], p=[0.85, 0.15])))
    rows = [f"{index}.jpg,{','.join(map(str, box))},{name}" for index, box, name in labels]
    (folder / "boxes.csv").write_text("\n".join(["path,x0,y0,x1,y1,class", *rows]))
    rows = [f"{index}.jpg,{index},1" for index in range(FRAMES)]
    (folder / "frames.csv").write_text("\n".join(["path,group,has_boxes", *rows]))
    return labels


def as_coco(boxes, names):
    """COCO ignores by `area` what we ignore by height, so the height is given as the area."""
    kept = [(index, *map(float, box)) for index, box, name in boxes if name in names]
    annotations = [
        {"id": number, "image_id": index, "category_id": 1, "iscrowd": 0}
        | {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": y1 - y0, "score": sum(score)}
        for number, (index, x0, y0, x1, y1, *score) in enumerate(kept, 1)
    ]
    images = [{"id": index} for index in range(FRAMES)]
    return coco.COCO({"images": images, "categories": [{"id": 1}], "annotations": annotations})


def coco_ap50(labels, detections, names):
    evaluator = coco.COCOeval_faster(as_coco(labels, names), as_coco(detections, names), "bbox")
    settings = evaluator.params
    settings.iouThrs, settings.maxDets = np.array([0.5]), [1000]
    settings.areaRng, settings.areaRngLbl = [[MIN_HEIGHT, HEIGHT]], ["all"]
    settings.recThrs = np.linspace(0, 1, 10_001)  # We take the whole area, not 101 points of it.
    evaluator.evaluate()
    evaluator.accumulate()
    return evaluator.eval["precision"].mean()


def test_ap50_is_that_of_a_coco_evaluator(cli, tmp_path):
    labels = write_scenes(tmp_path)
    lines = cli("predict", "vehicles", *(tmp_path / f"{i}.jpg" for i in range(FRAMES))).lines
    detections = [
        (index, box, name)
        for index, line in enumerate(lines)
        for box, name in zip(line["boxes"], line["classes"], strict=True)
    ]
    scores = json.loads(cli("evaluate", "vehicles", tmp_path / "frames.csv").out)

    assert 0.1 < scores["ap50"] < 0.9
    assert 40 < scores["boxes"] == sum(box[3] - box[1] >= MIN_HEIGHT for _, box, _ in labels)
    assert scores["boxes"] < len(labels)
    # `predict` rounds its scores, which reorders a few boxes.
    vehicles = coco_ap50(labels, detections, {"car", "truck", "bus"})
    assert scores["ap50"] == pytest.approx(vehicles, abs=0.001)
    cars = coco_ap50(labels, detections, {"car"})
    assert scores["classes"]["car"]["ap50"] == pytest.approx(cars, abs=0.001)
