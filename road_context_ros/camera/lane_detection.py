"""What one image shows of the lane, and who can find that."""

from dataclasses import dataclass
from typing import Protocol

from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.core.image import CameraImage
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.types import Array


@dataclass(frozen=True)
class Edge:
    """One edge of the ego lane, as a polyline in the image."""

    pixels: Array
    """Nx2, from near to far."""
    confidence: float


@dataclass(frozen=True)
class LaneDetection:
    """The ego lane's edges in one image, and the road's vanishing point."""

    vanishing: Array | None = None
    """The pixel that the road points to, where the camera stands on it."""
    left: Edge | None = None
    right: Edge | None = None


class LaneDetector(Protocol):
    """Finds the ego lane: the default network, or a paper method."""

    def detect(self, image: CameraImage, intrinsics: Intrinsics, stamp: Stamp) -> LaneDetection:
        """A detector may follow the lane from the images before."""

    def reset(self) -> None:
        """Forget those images."""
