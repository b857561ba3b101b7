"""The road type task, as the nodes and the command line see it."""

from typing import TYPE_CHECKING

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Road, RoadType
from road_context_ros.core.streams import FRONT, RADAR
from road_context_ros.core.types import Json
from road_context_ros.road_type.estimator import RoadTypeEstimator
from road_context_ros.road_type.model import CameraRadarModel
from road_context_ros.road_type.settings import RoadTypeSettings
from road_context_ros.task import Method, Models, Task, Training

if TYPE_CHECKING:
    from road_context_ros.datasets.guessing import Guesser
    from road_context_ros.evaluation.request import Evaluation


def _adapt(request: Training, settings: RoadTypeSettings) -> Json:
    from road_context_ros.road_type.train.adapt import train

    return train(request, settings)


def _train_paper(request: Training, settings: RoadTypeSettings) -> Json:
    from road_context_ros.road_type.train.paper import train

    return train(request, settings)


def _evaluate(model: CameraRadarModel, _: RoadTypeSettings, request: "Evaluation") -> Json:
    from road_context_ros.road_type.evaluate import evaluate

    return evaluate(model, request)


def _guesser(model: CameraRadarModel, _: RoadTypeSettings) -> "Guesser":
    from road_context_ros.datasets.guessing import ClassGuesser

    if model.camera is None:
        raise InputError("this road_type model does not classify pictures")
    return ClassGuesser(model, Road)


_PAPER = {
    "nn-image": "the paper's CNN",
    "nn-radar": "the paper's network on 128 radar slots",
    "nn-combined": "the paper's CNN with the slots joined to it",
    "svm-image": "the paper's SVM on HOG",
    "svm-radar": "the paper's cubic SVM on the slots",
    "svm-combined": "the paper's SVM on both",
}

MODELS = Models(
    task=RoadType.task,
    default=Method("refit the default's heads", CameraRadarModel, _adapt),
    methods={
        "radar": Method(
            "the default's radar network, beside the default's camera", CameraRadarModel, _adapt
        ),
        **{name: Method(text, CameraRadarModel, _train_paper) for name, text in _PAPER.items()},
    },
    evaluate=_evaluate,
    guesser=_guesser,
)

TASK = Task(
    result=RoadType,
    settings=RoadTypeSettings,
    streams=(FRONT, RADAR),
    needs=("narrowing",),  # For the advised speed, which is the same whatever else is asked for.
    estimator=lambda settings, shared: RoadTypeEstimator(
        MODELS.load(settings, shared.runtime), settings
    ),
    models=MODELS,
)
