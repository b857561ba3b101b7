"""The vehicles task, as the nodes and the command line see it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from road_context_ros.camera.detector import CellDetector, Detector
from road_context_ros.camera.pose import default_lane_detector
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import ObjectClass, Vehicles
from road_context_ros.core.streams import FRONT, FRONT_INFO
from road_context_ros.core.types import Json
from road_context_ros.datasets.scenes import read_scenes
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.image_files import read_image
from road_context_ros.task import Task, Training
from road_context_ros.vehicles.estimator import VehiclesEstimator
from road_context_ros.vehicles.evaluate import detect_usable, score_detector
from road_context_ros.vehicles.paper import windows
from road_context_ros.vehicles.settings import VehiclesSettings

METHODS = {
    "hog-svm": "the paper's HOG of YCbCr, PCA and SVM, in sliding windows",
    "hog-svm-grey": "the same on the grey picture",
    "feed-forward": "the paper's neural network on raw pixels, in sliding windows",
}


def open_detector(settings: VehiclesSettings, runtime: Runtime) -> Detector:
    model = ModelFolder.load(Vehicles.task, settings.model)
    slides = model.card.method in METHODS
    labels = windows.LABELS if slides else list(ObjectClass.texts())
    if model.card.labels != labels:
        raise InputError(
            f"{model.folder / CARD}: with the method {model.card.method!r}, "
            f"the labels must be {', '.join(labels)}"
        )
    return windows.WindowDetector(model, runtime) if slides else CellDetector(model, runtime)


def _predictor(settings: VehiclesSettings, runtime: Runtime) -> Callable[[Path], Json]:
    detector = open_detector(settings, runtime)

    def predict(path: Path) -> Json:
        image = read_image(path)
        found, status = detect_usable(detector, image), image_fault(image)
        return {
            "boxes": found[:, :5].round(3).tolist(),
            "classes": [ObjectClass(int(kind)).text for kind in found[:, 5]],
            "status": int(status),
            "reason": status.reason,
        }

    return predict


def _evaluate(settings: VehiclesSettings, runtime: Runtime, request: Evaluation) -> Json:
    detector, scenes = open_detector(settings, runtime), read_scenes(request.manifest)
    return score_detector(detector, scenes, settings.min_score, request.on_frame)


def _train(request: Training) -> Json:
    trainer = "train.paper" if request.method else "train.adapt"
    return dict(import_module(f"road_context_ros.vehicles.{trainer}").train(request))


TASK = Task(
    result=Vehicles,
    settings=VehiclesSettings,
    streams=(FRONT, FRONT_INFO),
    estimator=lambda settings, runtime: VehiclesEstimator(
        settings, open_detector(settings, runtime), default_lane_detector(runtime)
    ),
    predictor=_predictor,
    evaluate=_evaluate,
    train=_train,
    methods=METHODS,
)
