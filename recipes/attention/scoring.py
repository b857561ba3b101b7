"""The scores of a model on held-out stills, by source."""

import cv2
import numpy as np
from sources import Item

from road_context_ros.attention.evaluate import cue_scores
from road_context_ros.attention.model import AttentionModel
from road_context_ros.attention.train.examples import Eye, FaceExample
from road_context_ros.camera.face_views import box_centre, box_size, is_near
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Json
from road_context_ros.io.image_files import read_image

CABINS = {"infrared", "yawns", "pointing", "side"}
"""Sources in which every picture has a driver, whether or not the teacher found them."""
MAX_YAW = np.radians(60.1)


def _eyes_closed(example: FaceExample) -> float:
    states = set(example.eyes) - {Eye.UNLABELLED}
    return 1.0 if states == {Eye.CLOSED} else 0.0 if states == {Eye.OPEN} else np.nan


def _without_faces(example: FaceExample) -> CameraImage:
    image = example.image.copy()
    for box in (*example.faces, *example.doubtful):
        axes = (1.2 * box_size(box), 1.6 * box_size(box))
        cv2.ellipse(image, (box_centre(box).tolist(), axes, 0), float(np.median(image)), -1)
    return CameraImage.of(image)


def _score_source(model: AttentionModel, items: list[Item]) -> Json:
    examples, predictions, found = [item.example for item in items], [], []
    for item in items:
        image = read_image(item.path)
        predictions.append(prediction := model.predict(image))
        box = np.array(prediction.face) * item.example.image.shape[1] / image.size[0]
        known = [*item.example.faces, *item.example.doubtful]
        found.append(any(is_near(box, face) for face in known) if known else not prediction.status)
    scores: Json = {"pictures": len(items), "face_found": round(float(np.mean(found)), 4)}
    emptied = [model.predict(_without_faces(e)) for e in examples[::4] if len(e.faces)]
    false_faces = sum(not prediction.status for prediction in emptied)
    scores["faces_painted_out"] = {"pictures": len(emptied), "face_found": false_faces}
    for cue, truth in {
        "eyes_closed": np.array([_eyes_closed(example) for example in examples]),
        "yawning": np.array([example.yawning for example in examples]),
        "phone": np.array([example.phone for example in examples]),
    }.items():
        given = np.array([getattr(prediction, cue) for prediction in predictions])
        scores[cue] = cue_scores(given[truth == 1], given[truth == 0])
    given = np.array([prediction.eyes_closed for prediction in predictions])
    if len(hidden := given[[Eye.HIDDEN in example.eyes for example in examples]]):
        unknown, closed = int(np.isnan(hidden).sum()), int((hidden > 0.5).sum())
        scores["hidden_eyes"] = {"pictures": len(hidden), "unknown": unknown, "closed": closed}
    poses = np.array([example.pose[:2] for example in examples])
    errors = abs(np.array([(p.yaw, p.pitch) for p in predictions]) - poses)
    errors = np.degrees(errors[abs(poses[:, 0]) <= MAX_YAW])
    yaw, pitch = np.nanmean(errors, axis=0).round(1).tolist()
    return scores | {"pose": {"pictures": len(errors), "yaw_error": yaw, "pitch_error": pitch}}


def score(model: AttentionModel, items: list[Item]) -> Json:
    sources: dict[str, list[Item]] = {}
    for item in items:
        if item.example.source in CABINS or len(item.example.faces):
            sources.setdefault(item.example.source, []).append(item)
    return {source: _score_source(model, listed) for source, listed in sources.items()}
