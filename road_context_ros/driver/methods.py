"""The ways to train a driver model."""

from functools import partial
from typing import Literal

from road_context_ros.core.types import Json
from road_context_ros.driver.model import CabinClassifier
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Method, Training


def _load(folder: ModelFolder, settings: DriverSettings, runtime: Runtime) -> CabinClassifier:
    return CabinClassifier(folder, runtime, right_hand_drive=settings.right_hand_drive)


def _adapt(request: Training, settings: DriverSettings) -> Json:
    from road_context_ros.driver.train.adapt import train

    return train(request, settings)


def _convnext(request: Training, settings: DriverSettings) -> Json:
    from road_context_ros.driver.train.default import train

    return train(request, settings)


def _svc(
    request: Training,
    settings: DriverSettings,
    features: Literal["pixels", "hog", "body"],
    pca: bool = False,
) -> Json:
    from road_context_ros.driver.train import paper, svc

    return paper.train(request, settings, partial(svc.train_svc, kind=features, pca=pca))


def _cnn(request: Training, settings: DriverSettings) -> Json:
    from road_context_ros.driver.train import cnn, paper

    return paper.train(request, settings, cnn.train_cnn)


def _vgg(
    request: Training,
    settings: DriverSettings,
    dense: bool = True,
    pooling: bool = True,
    pseudo_label: bool = False,
) -> Json:
    from road_context_ros.driver.train import paper, vgg

    tops = [top for top, used in ((vgg.DenseTop, dense), (vgg.PoolingTop, pooling)) if used]
    fit = partial(vgg.train_vgg, tops=tops, pseudo_label=pseudo_label)
    return paper.train(request, settings, fit)


DEFAULT = Method("fine-tune the default", _load, _adapt)
METHODS = {
    "convnext": Method(
        "the default's recipe: ConvNeXt-Atto, self-trained on any unlabelled frames",
        _load,
        _convnext,
    ),
    "svc-pixels": Method("an SVC on pixels", _load, partial(_svc, features="pixels")),
    "svc-hog": Method("an SVC on HOG", _load, partial(_svc, features="hog")),
    "svc-pca": Method(
        "an SVC on principal components", _load, partial(_svc, features="pixels", pca=True)
    ),
    "svc-box-pca": Method(
        "the same, in a body detector's box",
        _load,
        partial(_svc, features="body", pca=True),
    ),
    "cnn": Method("three convolutions, from scratch", _load, _cnn),
    "vgg16": Method("VGG-16, transferred from ImageNet", _load, partial(_vgg, pooling=False)),
    "vgg-gap": Method("VGG-16 with global average pooling", _load, partial(_vgg, dense=False)),
    "ensemble": Method("the mean of vgg16 and vgg-gap", _load, _vgg),
    "pseudo-label": Method(
        "the ensemble, tuned on its own labels too", _load, partial(_vgg, pseudo_label=True)
    ),
}
