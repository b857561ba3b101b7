"""The lane task, as the nodes and the command line see it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from road_context_ros.camera.lane_detection import LaneDetector
from road_context_ros.camera.lane_detector import NetworkLaneDetector
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Lane
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT, FRONT_INFO, ODOM
from road_context_ros.core.types import Json
from road_context_ros.datasets.scenes import read_scenes
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.image_files import read_image
from road_context_ros.lane.estimator import LaneEstimator
from road_context_ros.lane.evaluate import find_usable, score_detector
from road_context_ros.lane.paper import DETECTORS
from road_context_ros.lane.paper.finder import Tuning
from road_context_ros.lane.settings import LaneSettings
from road_context_ros.task import Task, Training

METHODS = {
    "linear-parabolic": "the paper's lane model, fitted to edges and followed over time",
    "birds-eye": "the paper's inverse perspective mapping, and the lane from that view",
}


def load_lane_detector(settings: LaneSettings, runtime: Runtime) -> LaneDetector:
    model = ModelFolder.load(Lane.task, settings.model)
    if detector := DETECTORS.get(model.card.method):
        return detector(Tuning.of(model), settings)
    if HEAD not in model.hashes:
        raise InputError(
            f"{model.folder / CARD}: has no network, and the method {model.card.method!r} "
            f"is not one of {', '.join(METHODS)}"
        )
    return NetworkLaneDetector(model, runtime)


def _predictor(settings: LaneSettings, runtime: Runtime) -> Callable[[Path], Json]:
    detector = load_lane_detector(settings, runtime)

    def predict(path: Path) -> Json:
        image = read_image(path)
        edges, status = find_usable(detector, image), image_fault(image)
        sure = {
            side: edge.pixels.round(1).tolist()
            for side, edge in edges.items()
            if edge.confidence >= settings.min_confidence
        }
        if status is Status.OK and not sure:
            status = Status.UNCERTAIN
        return {"left": [], "right": [], **sure, "status": int(status), "reason": status.reason}

    return predict


def _evaluate(settings: LaneSettings, runtime: Runtime, request: Evaluation) -> Json:
    detector, scenes = load_lane_detector(settings, runtime), read_scenes(request.manifest)
    return score_detector(detector, scenes, settings.min_confidence, request.on_frame)


def _train(request: Training) -> Json:
    trainer = "train.paper" if request.method else "train.adapt"
    return dict(import_module(f"road_context_ros.lane.{trainer}").train(request))


TASK = Task(
    result=Lane,
    settings=LaneSettings,
    streams=(FRONT, FRONT_INFO, ODOM),
    estimator=lambda settings, runtime: LaneEstimator(
        settings, load_lane_detector(settings, runtime)
    ),
    predictor=_predictor,
    evaluate=_evaluate,
    train=_train,
    methods=METHODS,
)
