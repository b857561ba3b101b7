"""The vehicles task, as the nodes and the command line see it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from road_context_ros.core.model import Model
from road_context_ros.core.results import ObjectClass, Vehicles
from road_context_ros.core.runtime import Runtime
from road_context_ros.core.streams import FRONT, FRONT_INFO
from road_context_ros.core.task import Evaluation, Json, Task, Training
from road_context_ros.io.image_files import read_image
from road_context_ros.vehicles.estimator import VehiclesEstimator, VehiclesSettings
from road_context_ros.vision.detector import CellDetector, Detector
from road_context_ros.vision.surveyor import default_finder

METHODS: dict[str, str] = {}


def open_detector(settings: VehiclesSettings, runtime: Runtime) -> Detector:
    return CellDetector(Model.load(Vehicles.task, settings.model), runtime)


def _predictor(settings: VehiclesSettings, runtime: Runtime) -> Callable[[Path], Json]:
    detector = open_detector(settings, runtime)

    def predict(path: Path) -> Json:
        found = detector.detect(read_image(path))
        return {
            "boxes": found[:, :5].round(3).tolist(),
            "classes": [ObjectClass(int(kind)).text for kind in found[:, 5]],
        }

    return predict


def _evaluate(settings: VehiclesSettings, runtime: Runtime, request: Evaluation) -> Json:
    raise NotImplementedError


def _train(request: Training) -> Json:
    trainer = import_module(
        f"road_context_ros.vehicles.{'paper' if request.method else 'adapting'}"
    )
    return dict(trainer.train(request))


TASK = Task(
    result=Vehicles,
    settings=VehiclesSettings,
    streams=(FRONT, FRONT_INFO),
    estimator=lambda settings, runtime: VehiclesEstimator(
        settings, open_detector(settings, runtime), default_finder(runtime)
    ),
    predictor=_predictor,
    evaluate=_evaluate,
    train=_train,
    methods=METHODS,
)
