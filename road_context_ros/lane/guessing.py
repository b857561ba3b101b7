"""Guessed lane edges, for a user to correct."""

import json
from collections.abc import Sequence
from pathlib import Path

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.datasets.guessing import SCENES, labelled_candidate, write_labelled
from road_context_ros.datasets.selection import Candidate
from road_context_ros.lane.model import LaneModel

LABEL_POINTS = 6
"""Few enough on a line to drag into place."""


class LineGuesser:
    """Writes LabelMe's format."""

    count = SCENES
    advice = "correct the lines and add those of other lanes in LabelMe"

    def __init__(self, model: LaneModel) -> None:
        self._model = model

    def guess(self, name: str, image: CameraImage) -> Candidate:
        prediction = self._model.predict(image)
        if prediction.status not in (Status.OK, Status.UNCERTAIN):
            raise InputError(prediction.status.reason)
        edges = [edge for edge in (prediction.left, prediction.right) if edge]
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
        return labelled_candidate(
            name, image, "edges", scores, 1 - sum(scores) / 2, json.dumps(labels)
        )

    def write(self, folder: Path, chosen: Sequence[Candidate]) -> dict[str, int]:
        return write_labelled(folder, chosen, ".json")


def _spread(length: int) -> list[int]:
    return sorted({index * (length - 1) // (LABEL_POINTS - 1) for index in range(LABEL_POINTS)})
