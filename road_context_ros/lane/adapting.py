"""Adapting the default lane finder to a user's lines."""

from collections.abc import Sequence

from torch import Tensor

from road_context_ros.core.errors import InputError
from road_context_ros.core.model import Model
from road_context_ros.core.results import Lane
from road_context_ros.core.runtime import Runtime
from road_context_ros.core.task import Json, Training
from road_context_ros.io.scenes import read_scenes
from road_context_ros.lane.estimator import LaneSettings
from road_context_ros.lane.head import LineHead
from road_context_ros.lane.scoring import score_finder
from road_context_ros.learning.head_tuning import tune_head
from road_context_ros.learning.views import UNLABELLED, View
from road_context_ros.vision.line_finder import LEAST_HEAT, LineFinder


class _EgoHead(LineHead):
    """People often label only their own lane, so lines seen outside theirs are not unlearned."""

    def loss(self, raw: Tensor, views: Sequence[View]) -> Tensor:
        seen = (self.line_logits(raw).detach().sigmoid() > LEAST_HEAT).numpy()
        for view, [plain] in zip(views, seen, strict=True):
            marked = view.maps[0] > 0
            between = marked.cumsum(axis=1) * marked[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
            view.maps[0, plain & ~between] = UNLABELLED
        return super().loss(raw, views)


def train(request: Training) -> Json:
    scenes = [scene for scene in read_scenes(request.manifest) if scene.lanes is not None]
    if not any(scene.lanes for scene in scenes):
        raise InputError(f"{request.manifest}: has no lines drawn as points")
    return tune_head(
        Model.load(Lane.task),
        _EgoHead(),
        scenes,
        request,
        lambda model, scored: score_finder(
            LineFinder(model, Runtime()), scored, LaneSettings.min_confidence
        ),
        "edges_found",
    )
