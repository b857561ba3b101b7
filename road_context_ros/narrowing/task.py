"""The narrowing task, as the nodes and the command line see it."""

from importlib import import_module

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import NarrowingLevel
from road_context_ros.core.streams import FRONT, FRONT_INFO, GPS
from road_context_ros.core.types import Json
from road_context_ros.narrowing.estimator import NarrowingEstimator, open_classifier
from road_context_ros.narrowing.evaluate import evaluate, predictor
from road_context_ros.narrowing.settings import NarrowingSettings
from road_context_ros.task import Task, Training

METHODS = {
    "cues": "the default's recipe: a new head for each cue, on the shared backbone",
    "cca-svm": "the paper's method: an ELM for each feature, CCA and an SVM",
    "early-elm": "its comparison 1: one ELM on all the features",
    "cca-elm": "its comparison 2: an ELM in place of the SVM",
    "late-svm": "its comparison 3: no CCA",
    "late-elm": "its comparison 4: no CCA, and an ELM in place of the SVM",
    "depth": "a depth network for those five, from unlabelled recordings",
}
TRAINERS = {None: "adapt", "cues": "default", "depth": "depth"}


def _train(request: Training) -> Json:
    if request.depth and request.method in TRAINERS:
        raise InputError("only the paper's methods use --depth; name one with --method")
    name = TRAINERS.get(request.method, "paper")
    return dict(import_module(f"road_context_ros.narrowing.train.{name}").train(request))


TASK = Task(
    result=NarrowingLevel,
    settings=NarrowingSettings,
    streams=(FRONT, FRONT_INFO, GPS),
    estimator=NarrowingEstimator,
    predictor=lambda settings, runtime: predictor(open_classifier(settings, runtime)),
    evaluate=lambda settings, runtime, request: evaluate(
        open_classifier(settings, runtime), request
    ),
    train=_train,
    methods=METHODS,
)
