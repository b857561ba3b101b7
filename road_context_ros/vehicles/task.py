"""The vehicles task, as the nodes and the command line see it."""

from typing import TYPE_CHECKING

from road_context_ros.camera.detector import CellDetector, Detector
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import ObjectClass, Tracks, Vehicles
from road_context_ros.core.streams import DETECTIONS, FRONT, FRONT_INFO, ODOM, RADAR
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Method, Models, Shared, Task, Training
from road_context_ros.vehicles.estimator import VehiclesEstimator
from road_context_ros.vehicles.paper import windows
from road_context_ros.vehicles.settings import VehiclesSettings

if TYPE_CHECKING:
    from road_context_ros.datasets.guessing import Guesser
    from road_context_ros.evaluation.request import Evaluation


def _checked(folder: ModelFolder, labels: list[str]) -> ModelFolder:
    if folder.card.labels != labels:
        raise InputError(
            f"{folder.folder / CARD}: with the method {folder.card.method!r}, "
            f"the labels must be {', '.join(labels)}"
        )
    return folder


def _load(folder: ModelFolder, _: VehiclesSettings, runtime: Runtime) -> Detector:
    return CellDetector(_checked(folder, list(ObjectClass.texts())), runtime)


def _load_paper(folder: ModelFolder, _: VehiclesSettings, runtime: Runtime) -> Detector:
    return windows.WindowDetector(_checked(folder, windows.LABELS), runtime)


def _adapt(request: Training, settings: VehiclesSettings) -> Json:
    from road_context_ros.vehicles.train.adapt import train

    return train(request, settings)


def _train_paper(request: Training, settings: VehiclesSettings) -> Json:
    from road_context_ros.vehicles.train.paper import train

    return train(request, settings)


def _evaluate(model: Detector, settings: VehiclesSettings, request: "Evaluation") -> Json:
    from road_context_ros.vehicles.evaluate import evaluate

    return evaluate(model, settings, request)


def _guesser(model: Detector, settings: VehiclesSettings) -> "Guesser":
    from road_context_ros.vehicles.guessing import BoxGuesser

    return BoxGuesser(model, settings.min_score)


_PAPER = {
    "hog-svm": "the paper's HOG of YCbCr, PCA and SVM, in sliding windows",
    "hog-svm-grey": "the same on the grey picture",
    "feed-forward": "the paper's neural network on raw pixels, in sliding windows",
}

MODELS = Models(
    task=Vehicles.task,
    default=Method("tune the default's head", _load, _adapt),
    methods={name: Method(text, _load_paper, _train_paper) for name, text in _PAPER.items()},
    evaluate=_evaluate,
    guesser=_guesser,
)


def _estimator(settings: VehiclesSettings, shared: Shared) -> VehiclesEstimator:
    detector = None if settings.detector == "topic" else MODELS.load(settings, shared.runtime)
    return VehiclesEstimator(detector, settings, shared.front_camera)


TASK = Task(
    result=Vehicles,
    secondary_results=(Tracks,),
    settings=VehiclesSettings,
    streams=(FRONT, FRONT_INFO, DETECTIONS, RADAR, ODOM),
    side_streams=(RADAR,),
    estimator=_estimator,
    models=MODELS,
)
