"""The attention task, as the nodes and the command line see it."""

from typing import TYPE_CHECKING

from road_context_ros.attention.estimator import AttentionEstimator
from road_context_ros.attention.labels import AttentionClassifier, Cue
from road_context_ros.attention.model import AttentionModel
from road_context_ros.attention.settings import AttentionSettings
from road_context_ros.core.results import DriverAttention
from road_context_ros.core.streams import CABIN, ODOM
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Method, Models, Task, Training

if TYPE_CHECKING:
    from road_context_ros.datasets.guessing import Guesser
    from road_context_ros.evaluation.request import Evaluation


def _load(folder: ModelFolder, settings: AttentionSettings, runtime: Runtime) -> AttentionModel:
    return AttentionModel(folder, runtime, settings.driver_side)


def _adapt(request: Training, settings: AttentionSettings) -> Json:
    from road_context_ros.attention.train.adapt import adapt

    return adapt(request, settings)


def _evaluate(model: AttentionModel, _: AttentionSettings, request: "Evaluation") -> Json:
    from road_context_ros.attention.evaluate import evaluate

    return evaluate(model, request)


def _guesser(model: AttentionModel, _: AttentionSettings) -> "Guesser":
    from road_context_ros.datasets.guessing import ClassGuesser

    return ClassGuesser(AttentionClassifier(model), Cue)


MODELS = Models(
    task=DriverAttention.task,
    default=Method("correct the default's eyes, yawns and phones", _load, _adapt),
    methods={},
    evaluate=_evaluate,
    guesser=_guesser,
)

TASK = Task(
    result=DriverAttention,
    settings=AttentionSettings,
    streams=(CABIN, ODOM),
    estimator=lambda settings, shared: AttentionEstimator(
        MODELS.load(settings, shared.runtime), settings
    ),
    models=MODELS,
)
