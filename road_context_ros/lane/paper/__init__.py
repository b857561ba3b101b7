"""The paper's lane finders, which use no network."""

from road_context_ros.lane.paper.birds_eye import BirdsEye
from road_context_ros.lane.paper.finder import PaperLaneDetector
from road_context_ros.lane.paper.linear_parabolic import LinearParabolic

DETECTORS: dict[str, type[PaperLaneDetector]] = {
    "linear-parabolic": LinearParabolic,
    "birds-eye": BirdsEye,
}
