"""The ways to train a driver model."""

from road_context_ros.core.types import Json
from road_context_ros.driver.model import CabinClassifier
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Method, Training


def _load(folder: ModelFolder, settings: DriverSettings, runtime: Runtime) -> CabinClassifier:
    return CabinClassifier(folder, runtime, right_hand_drive=settings.right_hand_drive)


def _train(request: Training, settings: DriverSettings) -> Json:
    from road_context_ros.driver.train.train import train

    return train(request, settings)


DEFAULT = Method("fine-tune the default", _load, _train)
METHODS = {
    name: Method(text, _load, _train)
    for name, text in {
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
    }.items()
}
