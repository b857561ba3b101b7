"""The lane task, as the nodes and the command line see it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from road_context_ros.camera.lane_detection import LaneFinder
from road_context_ros.camera.lane_detector import LineFinder
from road_context_ros.camera.quality import picture_fault
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Lane
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT, FRONT_INFO, ODOM
from road_context_ros.core.types import Json
from road_context_ros.datasets.scenes import read_scenes
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import CARD, Model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.image_files import read_image
from road_context_ros.lane.estimator import LaneEstimator
from road_context_ros.lane.evaluate import find_usable, score_finder
from road_context_ros.lane.paper import FINDERS
from road_context_ros.lane.paper.finder import Tuning
from road_context_ros.lane.settings import LaneSettings
from road_context_ros.task import Task, Training

METHODS = {
    "linear-parabolic": "the paper's lane model, fitted to edges and followed over time",
    "birds-eye": "the paper's inverse perspective mapping, and the lane from that view",
}


def open_finder(settings: LaneSettings, runtime: Runtime) -> LaneFinder:
    model = Model.load(Lane.task, settings.model)
    if finder := FINDERS.get(model.card.method):
        return finder(Tuning.of(model), settings)
    if HEAD not in model.hashes:
        raise InputError(
            f"{model.folder / CARD}: has no network, and the method {model.card.method!r} "
            f"is not one of {', '.join(METHODS)}"
        )
    return LineFinder(model, runtime)


def _predictor(settings: LaneSettings, runtime: Runtime) -> Callable[[Path], Json]:
    finder = open_finder(settings, runtime)

    def predict(path: Path) -> Json:
        picture = read_image(path)
        edges, status = find_usable(finder, picture), picture_fault(picture)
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
    finder, scenes = open_finder(settings, runtime), read_scenes(request.manifest)
    return score_finder(finder, scenes, settings.min_confidence, request.marker)


def _train(request: Training) -> Json:
    trainer = "train.paper" if request.method else "train.adapt"
    return dict(import_module(f"road_context_ros.lane.{trainer}").train(request))


TASK = Task(
    result=Lane,
    settings=LaneSettings,
    streams=(FRONT, FRONT_INFO, ODOM),
    estimator=lambda settings, runtime: LaneEstimator(settings, open_finder(settings, runtime)),
    predictor=_predictor,
    evaluate=_evaluate,
    train=_train,
    methods=METHODS,
)
