"""The road type task, as the nodes and the command line see it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Road, RoadType
from road_context_ros.core.streams import FRONT, RADAR
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.evaluation.classification import (
    prediction_json,
    report_predictions,
    score_predictions,
)
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.image_files import read_image
from road_context_ros.io.radar_targets import read_target_list
from road_context_ros.io.tables import SUFFIXES
from road_context_ros.road_type.estimator import RoadTypeEstimator, load_model
from road_context_ros.road_type.evaluate import predict_all, predict_one, score_each_sensor
from road_context_ros.road_type.settings import RoadTypeSettings
from road_context_ros.task import Task, Training

METHODS = {
    "radar": "the default's radar network, beside the default's camera",
    "nn-image": "the paper's CNN",
    "nn-radar": "the paper's network on 128 radar slots",
    "nn-combined": "the paper's CNN with the slots joined to it",
    "svm-image": "the paper's SVM on HOG",
    "svm-radar": "the paper's cubic SVM on the slots",
    "svm-combined": "the paper's SVM on both",
}
TRAINERS = {None: "adapt", "radar": "adapt"}


def _predictor(settings: RoadTypeSettings, runtime: Runtime) -> Callable[[Path], Json]:
    model = load_model(settings, runtime)

    def predict(path: Path) -> Json:
        is_scan = path.suffix.lower() in SUFFIXES
        if not (model.hears_radar_alone if is_scan else model.camera):
            kind = "a target list" if is_scan else "a picture"
            raise InputError(f"{path}: a {model.model.card.method} model cannot judge {kind} alone")
        if is_scan:
            return prediction_json(predict_one(model, None, read_target_list(path, settings)), Road)
        return prediction_json(predict_one(model, read_image(path), None), Road)

    return predict


def _evaluate(settings: RoadTypeSettings, runtime: Runtime, request: Evaluation) -> Json:
    model = load_model(settings, runtime)
    examples = read_manifest(request.manifest, Road.texts())
    predictions = predict_all(model, examples)
    report_predictions(request, examples, predictions)
    scores = score_predictions(Road.texts(), examples, predictions)
    return scores | score_each_sensor(model, examples)


def _train(request: Training) -> Json:
    trainer = import_module(
        f"road_context_ros.road_type.train.{TRAINERS.get(request.method, 'paper')}"
    )
    return dict(trainer.train(request))


TASK = Task(
    result=RoadType,
    settings=RoadTypeSettings,
    streams=(FRONT, RADAR),
    estimator=RoadTypeEstimator,
    predictor=_predictor,
    evaluate=_evaluate,
    train=_train,
    methods=METHODS,
)
