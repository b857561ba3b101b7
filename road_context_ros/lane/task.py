"""The lane task, as the nodes and the command line see it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from road_context_ros.core.model import Model
from road_context_ros.core.results import Lane
from road_context_ros.core.runtime import Runtime
from road_context_ros.core.streams import FRONT, FRONT_INFO, ODOM
from road_context_ros.core.task import Evaluation, Json, Task, Training
from road_context_ros.io.image_files import read_image
from road_context_ros.lane.estimator import LaneEstimator, LaneSettings
from road_context_ros.vision.lens import Lens
from road_context_ros.vision.line_finder import LineFinder
from road_context_ros.vision.sight import LaneFinder

METHODS: dict[str, str] = {}


def open_finder(settings: LaneSettings, runtime: Runtime) -> LaneFinder:
    return LineFinder(Model.load(Lane.task, settings.model), runtime)


def _predictor(settings: LaneSettings, runtime: Runtime) -> Callable[[Path], Json]:
    finder = open_finder(settings, runtime)

    def predict(path: Path) -> Json:
        picture = read_image(path)
        finder.reset()
        sight = finder.find(picture, Lens.guessed(picture.size), 0)
        return {
            name: edge.pixels.round(1).tolist()
            if edge and edge.confidence >= settings.min_confidence
            else []
            for name, edge in (("left", sight.left), ("right", sight.right))
        }

    return predict


def _evaluate(settings: LaneSettings, runtime: Runtime, request: Evaluation) -> Json:
    raise NotImplementedError


def _train(request: Training) -> Json:
    trainer = import_module(f"road_context_ros.lane.{'paper' if request.method else 'adapting'}")
    return dict(trainer.train(request))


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
