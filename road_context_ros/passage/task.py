"""The passage task, as the nodes and the command line see it."""

from typing import TYPE_CHECKING

from road_context_ros.core import streams
from road_context_ros.core.results import LaneCounts, Passage
from road_context_ros.core.types import Json
from road_context_ros.passage.estimator import PassageEstimator
from road_context_ros.passage.methods import DEFAULT, METHODS
from road_context_ros.passage.predictor import LogPredictor
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.task import Models, Task

if TYPE_CHECKING:
    from road_context_ros.evaluation.request import Evaluation


def _evaluate(predictor: LogPredictor, settings: PassageSettings, request: "Evaluation") -> Json:
    from road_context_ros.passage.evaluate import evaluate

    return evaluate(predictor.model, settings, request)


MODELS = Models(
    task=Passage.task,
    default=DEFAULT,
    methods=METHODS,
    evaluate=_evaluate,
)

TASK = Task(
    result=Passage,
    secondary_results=(LaneCounts,),
    settings=PassageSettings,
    streams=(
        streams.GATE,
        streams.GATE_LOOP,
        streams.GATE_SHIELD,
        streams.GATE_CORRELATION,
        streams.GATE_COUPLER,
        streams.GATE_INDUCTANCE,
        streams.GATE_CAMERA,
    ),
    estimator=lambda settings, shared: PassageEstimator(
        MODELS.load(settings, shared.runtime).model, settings, counts=True
    ),
    models=MODELS,
)
