"""The narrowing task, as the nodes and the command line see it."""

from typing import TYPE_CHECKING

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Level, NarrowingLevel
from road_context_ros.core.streams import FRONT, FRONT_INFO, GPS
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.narrowing.estimator import NarrowingEstimator
from road_context_ros.narrowing.fusion import FusedClassifier
from road_context_ros.narrowing.model import CueClassifier
from road_context_ros.narrowing.paper import PaperClassifier
from road_context_ros.narrowing.settings import NarrowingSettings
from road_context_ros.task import Method, Models, Task, Training

if TYPE_CHECKING:
    from road_context_ros.datasets.guessing import Guesser
    from road_context_ros.evaluation.request import Evaluation


def _load(folder: ModelFolder, _: NarrowingSettings, runtime: Runtime) -> CueClassifier:
    return FusedClassifier(folder, runtime)


def _load_paper(folder: ModelFolder, _: NarrowingSettings, runtime: Runtime) -> CueClassifier:
    return PaperClassifier(folder, runtime)


def _without_depth(request: Training) -> Training:
    if request.depth:
        raise InputError("only the paper's methods use --depth; name one with --method")
    return request


def _adapt(request: Training, settings: NarrowingSettings) -> Json:
    from road_context_ros.narrowing.train.adapt import train

    return train(_without_depth(request), settings)


def _train_cues(request: Training, settings: NarrowingSettings) -> Json:
    from road_context_ros.narrowing.train.default import train

    return train(_without_depth(request), settings)


def _train_depth(request: Training, settings: NarrowingSettings) -> Json:
    from road_context_ros.narrowing.train.depth import train

    return train(_without_depth(request), settings)


def _train_paper(request: Training, settings: NarrowingSettings) -> Json:
    from road_context_ros.narrowing.train.paper import train

    return train(request, settings)


def _evaluate(model: CueClassifier, _: NarrowingSettings, request: "Evaluation") -> Json:
    from road_context_ros.narrowing.evaluate import evaluate

    return evaluate(model, request)


def _guesser(model: CueClassifier, _: NarrowingSettings) -> "Guesser":
    from road_context_ros.datasets.guessing import ClassGuesser

    return ClassGuesser(model, Level)


_PAPER = {
    "cca-svm": "the paper's method: an ELM for each feature, CCA and an SVM",
    "early-elm": "its comparison 1: one ELM on all the features",
    "cca-elm": "its comparison 2: an ELM in place of the SVM",
    "late-svm": "its comparison 3: no CCA",
    "late-elm": "its comparison 4: no CCA, and an ELM in place of the SVM",
}

MODELS = Models(
    task=NarrowingLevel.task,
    default=Method("refit each of the default's cues", _load, _adapt),
    methods={
        "cues": Method(
            "the default's recipe: a new head for each cue, on the shared backbone",
            _load,
            _train_cues,
        ),
        **{name: Method(text, _load_paper, _train_paper) for name, text in _PAPER.items()},
        "depth": Method(
            "a depth network for those five, from unlabelled recordings", _load_paper, _train_depth
        ),
    },
    evaluate=_evaluate,
    guesser=_guesser,
)

TASK = Task(
    result=NarrowingLevel,
    settings=NarrowingSettings,
    streams=(FRONT, FRONT_INFO, GPS),
    estimator=lambda settings, shared: NarrowingEstimator(
        MODELS.load(settings, shared.runtime), settings, shared.front_camera
    ),
    models=MODELS,
)
