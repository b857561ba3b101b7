"""What a model makes of a frame, in a form that a user can correct."""

from collections.abc import Sequence
from pathlib import Path
from typing import Generic, Protocol

from road_context_ros.camera.model import CameraModel
from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification, L
from road_context_ros.core.status import Status
from road_context_ros.datasets.selection import Candidate, doubt_of, look_of
from road_context_ros.io.camera_frames import to_jpeg

FRAMES_A_CLASS = 40
SCENES = 100


class Guesser(Protocol):
    """Guesses a frame's labels, and writes them in a format that labelling tools open."""

    count: int
    """How many frames to pick, unless the user says."""
    advice: str

    def guess(self, name: str, image: CameraImage) -> Candidate:
        """An unusable image raises InputError."""

    def write(self, folder: Path, chosen: Sequence[Candidate]) -> dict[str, int]:
        """Give the number of images in each subfolder."""


class ClassGuesser(Generic[L]):
    """Writes a folder for each class."""

    advice = "move wrong pictures to the right folder, delete unclear ones"

    def __init__(self, classifier: CameraModel[Classification[L]], classes: type[L]) -> None:
        self._classifier, self._labels = classifier, classes.texts()
        self.count = FRAMES_A_CLASS * len(self._labels)

    def guess(self, name: str, image: CameraImage) -> Candidate:
        prediction = self._classifier.predict(image)
        # Unfamiliar images are the ones that the model most needs.
        if prediction.status not in (Status.OK, Status.UNFAMILIAR):
            raise InputError(prediction.status.reason)
        return Candidate(
            name,
            self._labels[prediction.scores.argmax()],
            float(prediction.scores.max()),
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


def labelled_candidate(
    name: str, image: CameraImage, things: str, scores: Sequence[float], doubt: float, labels: str
) -> Candidate:
    guess, confidence = f"{things}: {len(scores)}", min(scores, default=float("nan"))
    return Candidate(name, guess, confidence, doubt, look_of(image), to_jpeg(image.bgr), labels)


def write_labelled(folder: Path, chosen: Sequence[Candidate], suffix: str) -> dict[str, int]:
    for candidate in chosen:
        (folder / candidate.name).write_bytes(candidate.jpeg)
        (folder / candidate.name).with_suffix(suffix).write_text(candidate.labels)
    return {"": len(chosen)}
