"""Guessed boxes, for a user to correct."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from road_context_ros.camera.detector import Detector
from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.status import Status
from road_context_ros.datasets.guessing import SCENES, labelled_candidate, write_labelled
from road_context_ros.datasets.selection import Candidate, doubt_among


class BoxGuesser:
    """Writes YOLO's format."""

    count = SCENES
    advice = "correct the boxes in a tool that opens YOLO labels, such as labelImg"

    def __init__(self, detector: Detector, min_score: float) -> None:
        self._detector, self._min_score = detector, min_score

    def guess(self, name: str, image: CameraImage) -> Candidate:
        prediction = self._detector.predict(image)
        if prediction.status is not Status.OK:
            raise InputError(prediction.status.reason)
        found = prediction.boxes
        sure = found[found.scores >= self._min_score]
        rows = np.hstack([sure.centres, sure.sizes]) / (image.size * 2)
        lines = "".join(
            f"{kind - 1} {' '.join(f'{fraction:.6f}' for fraction in row)}\n"
            for kind, row in zip(sure.classes, rows, strict=True)
        )
        doubt = doubt_among(found.scores.tolist())
        return labelled_candidate(name, image, "boxes", sure.scores.tolist(), doubt, lines)

    def write(self, folder: Path, chosen: Sequence[Candidate]) -> dict[str, int]:
        (folder / "classes.txt").write_text("".join(f"{text}\n" for text in ObjectClass.texts()))
        return write_labelled(folder, chosen, ".txt")
