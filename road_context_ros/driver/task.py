"""The driver task, as the nodes and the command line see it."""

from collections.abc import Callable
from pathlib import Path

from road_context_ros.core.results import DriverState
from road_context_ros.core.streams import CABIN, ODOM
from road_context_ros.core.types import Json
from road_context_ros.driver.alert_metrics import alert_metrics
from road_context_ros.driver.estimator import DriverEstimator, open_classifier
from road_context_ros.driver.model import LABELS
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.evaluation.classification import (
    image_predictor,
    predict_manifest,
    score_predictions,
)
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Task, Training

METHODS = {
    "convnext": "the default's recipe: ConvNeXt-Atto, self-taught on any unlabelled frames",
    "svc-pixels": "support vector classifier on pixels",
    "svc-hog": "support vector classifier on histograms of oriented gradients",
    "svc-pca": "support vector classifier on principal components",
    "svc-box-pca": "the same, inside the box that a trained HOG body detector finds",
    "cnn": "three convolutions, from scratch",
    "vgg16": "VGG-16, transferred from ImageNet",
    "vgg-gap": "VGG-16 with global average pooling, which gives activation maps",
    "ensemble": "the mean of vgg16 and vgg-gap",
    "pseudo-label": "the ensemble, tuned further on its own labels for unlabelled frames",
}


def _predictor(settings: DriverSettings, runtime: Runtime) -> Callable[[Path], Json]:
    return image_predictor(open_classifier(settings, runtime))


def _evaluate(settings: DriverSettings, runtime: Runtime, request: Evaluation) -> Json:
    estimator = DriverEstimator(settings, runtime)
    examples, predictions = predict_manifest(estimator.classifier, request)
    alert = alert_metrics(estimator, settings, examples, predictions)
    return score_predictions(LABELS, examples, predictions) | {"alert": alert}


def _train(request: Training) -> Json:
    from road_context_ros.driver.train.train import train

    return train(request)


TASK = Task(
    result=DriverState,
    settings=DriverSettings,
    streams=(CABIN, ODOM),
    estimator=DriverEstimator,
    predictor=_predictor,
    evaluate=_evaluate,
    train=_train,
    methods=METHODS,
)
