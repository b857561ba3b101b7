"""The driver task, as the nodes and the command line see it."""

from typing import TYPE_CHECKING

from road_context_ros.core.results import Activity, DriverState
from road_context_ros.core.streams import CABIN, ODOM
from road_context_ros.core.types import Json
from road_context_ros.driver.estimator import DriverEstimator
from road_context_ros.driver.methods import DEFAULT, METHODS
from road_context_ros.driver.model import CabinClassifier
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.task import Models, Task

if TYPE_CHECKING:
    from road_context_ros.datasets.guessing import Guesser
    from road_context_ros.evaluation.request import Evaluation


def _evaluate(model: CabinClassifier, settings: DriverSettings, request: "Evaluation") -> Json:
    from road_context_ros.driver.evaluate import evaluate

    return evaluate(model, settings, request)


def _guesser(model: CabinClassifier, _: DriverSettings) -> "Guesser":
    from road_context_ros.datasets.guessing import ClassGuesser

    return ClassGuesser(model, Activity)


MODELS = Models(
    task=DriverState.task, default=DEFAULT, methods=METHODS, evaluate=_evaluate, guesser=_guesser
)

TASK = Task(
    result=DriverState,
    settings=DriverSettings,
    streams=(CABIN, ODOM),
    needs=("attention",),
    estimator=lambda settings, shared: DriverEstimator(
        MODELS.load(settings, shared.runtime), settings
    ),
    models=MODELS,
)
