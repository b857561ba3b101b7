"""A lane model: any lane detector, and the confidence that its edges need."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.lane_detection import Edge, LaneDetection, LaneDetector
from road_context_ros.camera.model import CameraModel
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Prediction
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json


@dataclass(frozen=True, eq=False)
class LaneEdges(Prediction):
    """The ego lane's edges in pixels. UNCERTAIN where neither is confident."""

    left: Edge | None = None
    right: Edge | None = None
    candidates: Mapping[str, Edge] = field(default_factory=dict, repr=False)
    """By side, however doubtful."""

    def to_json(self) -> Json:
        sides = {"left": self.left, "right": self.right}
        points: Json = {side: e.pixels.round(1).tolist() if e else [] for side, e in sides.items()}
        return points | super().to_json()


class LaneModel(CameraModel[LaneEdges]):
    """Runs a detector on one image at a time. Live, the FrontCamera runs it over frames."""

    def __init__(self, detector: LaneDetector, min_confidence: float) -> None:
        self.detector, self._min_confidence = detector, min_confidence

    def infer(self, image: CameraImage) -> LaneEdges:
        self.detector.reset()
        return self.edges_of(self.detector.detect(image, Intrinsics.guessed(image.size), 0))

    def edges_of(self, lane: LaneDetection) -> LaneEdges:
        found = {side: edge for side, edge in (("left", lane.left), ("right", lane.right)) if edge}
        sure = {side: e for side, e in found.items() if e.confidence >= self._min_confidence}
        status = Status.OK if sure else Status.UNCERTAIN
        return LaneEdges(status, sure.get("left"), sure.get("right"), found)

    def unknown(self, status: Status) -> LaneEdges:
        return LaneEdges(status)
