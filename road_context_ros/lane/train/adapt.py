"""Adapting the default lane finder to a user's lines."""

from collections.abc import Sequence

from torch import Tensor

from road_context_ros.camera.lane_detector import MIN_HEAT, NetworkLaneDetector
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Lane
from road_context_ros.core.types import Json
from road_context_ros.datasets.scenes import read_scenes
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.lane.evaluate import score_detector
from road_context_ros.lane.settings import LaneSettings
from road_context_ros.task import Training
from road_context_ros.training.augmentation import UNLABELLED, AugmentedSample
from road_context_ros.training.head_tuning import tune_head
from road_context_ros.training.line_head import LineHead


class _EgoHead(LineHead):
    """People often label only their own lane, so lines found outside theirs are not unlearned."""

    def loss(self, raw: Tensor, views: Sequence[AugmentedSample]) -> Tensor:
        predicted = (self.line_logits(raw).sigmoid() > MIN_HEAT).numpy(force=True)
        for view, [lines] in zip(views, predicted, strict=True):
            labelled = view.maps[0] > 0
            between = labelled.cumsum(axis=1) * labelled[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
            view.maps[0, lines & ~between] = UNLABELLED
        return super().loss(raw, views)


def train(request: Training, settings: LaneSettings) -> Json:
    scenes = [scene for scene in read_scenes(request.manifest) if scene.lanes is not None]
    if not any(scene.lanes for scene in scenes):
        raise InputError(f"{request.manifest}: has no lines drawn as points")
    return tune_head(
        ModelFolder.load(Lane.task),
        _EgoHead(),
        scenes,
        request,
        lambda model, test: score_detector(
            NetworkLaneDetector(model, Runtime()), test, settings.min_confidence
        ),
        "edges_found",
    )
