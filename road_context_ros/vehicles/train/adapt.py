"""Adapting the default detector to a user's boxes."""

import logging

import numpy as np

from road_context_ros.camera.detector import FAMILIES, FAMILY_OF, CellDetector
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Vehicles
from road_context_ros.core.types import Json
from road_context_ros.datasets.scenes import read_scenes
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Training
from road_context_ros.training.box_head import BoxHead
from road_context_ros.training.checks import MIN_CLASS_SIZE
from road_context_ros.training.head_tuning import tune_head
from road_context_ros.vehicles.evaluate import score_detector
from road_context_ros.vehicles.settings import VehiclesSettings

log = logging.getLogger(__name__)


def train(request: Training, settings: VehiclesSettings) -> Json:
    scenes = [scene for scene in read_scenes(request.manifest) if scene.boxes is not None]
    kinds = [kind for scene in scenes if scene.boxes for kind in scene.boxes.classes]
    if not kinds:
        raise InputError(f"{request.manifest}: has no boxes")
    counts = np.bincount(FAMILY_OF[kinds], minlength=len(FAMILIES))
    for family, count in zip(FAMILIES, counts, strict=True):
        if 0 < count < MIN_CLASS_SIZE:
            log.warning(
                "class %s is thin: %d boxes, where %d are wanted",
                family.text,
                count,
                MIN_CLASS_SIZE,
            )
    head = BoxHead()
    head.labelled_families[:] = counts > 0
    return tune_head(
        ModelFolder.load(Vehicles.task),
        head,
        scenes,
        request,
        lambda model, test: score_detector(
            CellDetector(model, Runtime()), test, settings.min_score
        ),
        "ap50",
    )
