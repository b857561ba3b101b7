"""The lane task, as the nodes and the command line see it."""

from typing import TYPE_CHECKING

from road_context_ros.camera.lane_detector import NetworkLaneDetector
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Lane
from road_context_ros.core.streams import FRONT, FRONT_INFO, INDICATOR, ODOM
from road_context_ros.core.types import Json
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.lane.estimator import LaneEstimator
from road_context_ros.lane.model import LaneModel
from road_context_ros.lane.paper import DETECTORS
from road_context_ros.lane.paper.finder import Tuning
from road_context_ros.lane.settings import LaneSettings
from road_context_ros.task import Method, Models, Task, Training

if TYPE_CHECKING:
    from road_context_ros.datasets.guessing import Guesser
    from road_context_ros.evaluation.request import Evaluation


def _load(folder: ModelFolder, settings: LaneSettings, runtime: Runtime) -> LaneModel:
    if HEAD not in folder.hashes:
        raise InputError(
            f"{folder.folder / CARD}: has no network, and the method {folder.card.method!r} "
            f"is not one of {', '.join(MODELS.methods)}"
        )
    return LaneModel(NetworkLaneDetector(folder, runtime), settings.min_confidence)


def _load_paper(folder: ModelFolder, settings: LaneSettings, _: Runtime) -> LaneModel:
    detector = DETECTORS[folder.card.method](Tuning.of(folder), settings)
    return LaneModel(detector, settings.min_confidence)


def _adapt(request: Training, settings: LaneSettings) -> Json:
    from road_context_ros.lane.train.adapt import train

    return train(request, settings)


def _train_paper(request: Training, settings: LaneSettings) -> Json:
    from road_context_ros.lane.train.paper import train

    return train(request, settings)


def _evaluate(model: LaneModel, settings: LaneSettings, request: "Evaluation") -> Json:
    from road_context_ros.lane.evaluate import evaluate

    return evaluate(model, settings, request)


def _guesser(model: LaneModel, _: LaneSettings) -> "Guesser":
    from road_context_ros.lane.guessing import LineGuesser

    return LineGuesser(model)


MODELS = Models(
    task=Lane.task,
    default=Method("tune the default's head", _load, _adapt),
    methods={
        "linear-parabolic": Method(
            "the paper's lane model, fitted to edges and followed over time",
            _load_paper,
            _train_paper,
        ),
        "birds-eye": Method(
            "the paper's inverse perspective mapping, and the lane from that view",
            _load_paper,
            _train_paper,
        ),
    },
    evaluate=_evaluate,
    guesser=_guesser,
)

TASK = Task(
    result=Lane,
    settings=LaneSettings,
    streams=(FRONT, FRONT_INFO, INDICATOR, ODOM),
    estimator=lambda settings, shared: LaneEstimator(settings, shared.front_camera),
    models=MODELS,
)
