"""Monocular depth, and the paper's snow boundary in it."""

import cv2
import numpy as np

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.imagenet import IMAGENET_MEAN, IMAGENET_STD
from road_context_ros.core.types import Array, Size
from road_context_ros.inference.network import Network

DEPTH = "depth"
BOUNDARY_SIZE = (64, 48)
ORDER = 6


class DepthEstimator:
    """The network takes 1x3xHxW ImageNet-normalised RGB. Its first output is inverse depth."""

    def __init__(self, network: Network, size: Size) -> None:
        self._network, self._size = network, size

    def disparity(self, image: CameraImage) -> Array:
        """Inverse depth, on no particular scale."""
        rgb = image.resized(self._size)[..., ::-1] / np.float32(255)
        rgb = (rgb - IMAGENET_MEAN) / IMAGENET_STD
        feed = {self._network.inputs[0]: rgb.transpose(2, 0, 1)[np.newaxis]}
        with error_context("the depth network", Exception):
            found = self._network.run(feed)[self._network.outputs[0]].squeeze()
            if found.ndim != 2 or not np.isfinite(found).all():
                raise InputError(f"must give one map of finite numbers; its shape is {found.shape}")
        return np.asarray(found, np.float32)


def boundary_slopes(disparity: Array) -> Array:
    """Split near from far by Otsu's threshold, fit a curve to the border, and take differences."""
    small = cv2.resize(disparity, BOUNDARY_SIZE, interpolation=cv2.INTER_AREA)
    grey = (255 * (small - small.min()) / max(np.ptp(small), 1e-12)).astype(np.uint8)
    near = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    columns = np.arange(near.shape[1])
    curve = np.polynomial.Polynomial.fit(columns, near.sum(axis=0), ORDER)
    return np.diff(curve(columns))
