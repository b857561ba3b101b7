"""What a model makes of a frame, in a form that a user can correct."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from road_context_ros.api import open_classifier
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Lane, ObjectClass, Vehicles
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.datasets.selection import Candidate, doubt_among, doubt_of, look_of
from road_context_ros.io.camera_frames import to_jpeg
from road_context_ros.lane.settings import LaneSettings
from road_context_ros.lane.task import load_lane_detector
from road_context_ros.registry import Configuration
from road_context_ros.vehicles.settings import VehiclesSettings
from road_context_ros.vehicles.task import open_detector

FRAMES_A_CLASS = 40
SCENES = 100
LABEL_POINTS = 6
"""Few enough on a line to drag into place."""


class Guesser(Protocol):
    count: int
    """How many frames to pick, unless the user says."""
    advice: str

    def guess(self, name: str, image: CameraImage) -> Candidate:
        """An unusable image raises InputError."""

    def write(self, folder: Path, chosen: Sequence[Candidate]) -> dict[str, int]:
        """Give the number of images in each subfolder."""


def open_guesser(task: str, configuration: Configuration) -> Guesser:
    if task == Vehicles.task:
        return BoxGuesser(configuration)
    if task == Lane.task:
        return LineGuesser(configuration)
    return ClassGuesser(task, configuration)


class ClassGuesser:
    advice = "move wrong pictures to the right folder, delete unclear ones"

    def __init__(self, task: str, configuration: Configuration) -> None:
        self._classifier = open_classifier(task, configuration)
        self._labels = self._classifier.classes.texts()
        self.count = FRAMES_A_CLASS * len(self._labels)

    def guess(self, name: str, image: CameraImage) -> Candidate:
        prediction = self._classifier.predict(image)
        # Unfamiliar images are the ones that the model most needs.
        if prediction.status not in (Status.OK, Status.UNFAMILIAR):
            raise InputError(prediction.status.reason)
        return Candidate(
            name,
            self._labels[prediction.probabilities.argmax()],
            float(prediction.probabilities.max()),
            doubt_of(prediction),
            look_of(image, prediction.outputs.get("embedding")),
            to_jpeg(image.bgr),
        )

    def write(self, folder: Path, chosen: Sequence[Candidate]) -> dict[str, int]:
        for label in self._labels:
            (folder / label).mkdir()
        for candidate in chosen:
            (folder / candidate.guess / candidate.name).write_bytes(candidate.jpeg)
        return {label: sum(c.guess == label for c in chosen) for label in self._labels}


class BoxGuesser:
    """Writes YOLO's format."""

    count = SCENES
    advice = "correct the boxes in a tool that opens YOLO labels, such as labelImg"

    def __init__(self, configuration: Configuration) -> None:
        settings = configuration.settings(Vehicles.task)
        assert isinstance(settings, VehiclesSettings)
        self._detector = open_detector(settings, configuration.runtime)
        self._min_score = settings.min_score

    def guess(self, name: str, image: CameraImage) -> Candidate:
        found = self._detector.detect(_usable(image))
        sure, lines = found[found[:, 4] >= self._min_score], []
        for box in sure:
            near, far = box[:2] / image.size, box[2:4] / image.size
            shares = " ".join(f"{share:.6f}" for share in (*(near + far) / 2, *(far - near)))
            lines.append(f"{int(box[5]) - 1} {shares}\n")
        doubt = doubt_among(found[:, 4].tolist())
        return _scene(name, image, "boxes", sure[:, 4].tolist(), doubt, "".join(lines))

    def write(self, folder: Path, chosen: Sequence[Candidate]) -> dict[str, int]:
        (folder / "classes.txt").write_text("".join(f"{text}\n" for text in ObjectClass.texts()))
        return _write_scenes(folder, chosen, ".txt")


class LineGuesser:
    """Writes LabelMe's format."""

    count = SCENES
    advice = "correct the lines and add those of other lanes in LabelMe"

    def __init__(self, configuration: Configuration) -> None:
        settings = configuration.settings(Lane.task)
        assert isinstance(settings, LaneSettings)
        self._finder = load_lane_detector(settings, configuration.runtime)
        self._min_confidence = settings.min_confidence

    def guess(self, name: str, image: CameraImage) -> Candidate:
        self._finder.reset()
        detection = self._finder.find(_usable(image), Intrinsics.guessed(image.size), 0)
        edges = [
            e
            for e in (detection.left, detection.right)
            if e and e.confidence >= self._min_confidence
        ]
        shapes = [
            {
                "label": "lane",
                "points": edge.pixels[_spread(len(edge.pixels))].round(1).tolist(),
                "group_id": None,
                "shape_type": "linestrip",
                "flags": {},
            }
            for edge in edges
        ]
        labels: Json = {
            "version": "5.0.1",
            "flags": {},
            "shapes": shapes,
            "imagePath": name,
            "imageData": None,
            "imageHeight": image.size[1],
            "imageWidth": image.size[0],
        }
        scores = [edge.confidence for edge in edges]
        return _scene(name, image, "edges", scores, 1 - sum(scores) / 2, json.dumps(labels))

    def write(self, folder: Path, chosen: Sequence[Candidate]) -> dict[str, int]:
        return _write_scenes(folder, chosen, ".json")


def _usable(image: CameraImage) -> CameraImage:
    if fault := image_fault(image):
        raise InputError(fault.reason)
    return image


def _spread(length: int) -> list[int]:
    return sorted({index * (length - 1) // (LABEL_POINTS - 1) for index in range(LABEL_POINTS)})


def _scene(
    name: str, image: CameraImage, things: str, scores: Sequence[float], doubt: float, labels: str
) -> Candidate:
    guess, confidence = f"{things}: {len(scores)}", min(scores, default=float("nan"))
    return Candidate(name, guess, confidence, doubt, look_of(image), to_jpeg(image.bgr), labels)


def _write_scenes(folder: Path, chosen: Sequence[Candidate], suffix: str) -> dict[str, int]:
    for candidate in chosen:
        (folder / candidate.name).write_bytes(candidate.jpeg)
        (folder / candidate.name).with_suffix(suffix).write_text(candidate.labels)
    return {"": len(chosen)}
