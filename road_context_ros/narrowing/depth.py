"""Monocular depth, and the paper's snow boundary in it."""

import cv2
import numpy as np

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array, Size
from road_context_ros.inference.network import Network

DEPTH = "depth"
# What MiDaS, Depth Anything and most other depth networks were trained on.
RGB_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
RGB_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)
BOUNDARY_SIZE = (64, 48)
ORDER = 6


class DepthEstimator:
    """The network takes 1x3xHxW normalised RGB, and its first output is inverse depth."""

    def __init__(self, network: Network, size: Size) -> None:
        self._network, self._size = network, size

    def disparity(self, image: CameraImage) -> Array:
        """Inverse depth, on no particular scale."""
        rgb = (image.resized(self._size)[..., ::-1] / np.float32(255) - RGB_MEAN) / RGB_SPREAD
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
