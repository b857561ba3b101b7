"""The lane task, as the nodes and the command line see it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from road_context_ros.core.chain import HEAD
from road_context_ros.core.errors import InputError
from road_context_ros.core.model import CARD, Model
from road_context_ros.core.picture_quality import picture_fault
from road_context_ros.core.results import Lane
from road_context_ros.core.runtime import Runtime
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT, FRONT_INFO, ODOM
from road_context_ros.core.task import Evaluation, Json, Task, Training
from road_context_ros.io.image_files import read_image
from road_context_ros.io.scenes import read_scenes
from road_context_ros.lane.estimator import LaneEstimator, LaneSettings
from road_context_ros.lane.paper import FINDERS
from road_context_ros.lane.paper.finder import Tuning
from road_context_ros.lane.scoring import find_usable, score_finder
from road_context_ros.vision.line_finder import LineFinder
from road_context_ros.vision.sight import LaneFinder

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
    trainer = "paper.training" if request.method else "adapting"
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
