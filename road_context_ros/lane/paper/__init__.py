"""The paper's lane finders, which use no network."""

from road_context_ros.lane.paper.birds_eye import BirdsEye
from road_context_ros.lane.paper.finder import PaperFinder
from road_context_ros.lane.paper.linear_parabolic import LinearParabolic

FINDERS: dict[str, type[PaperFinder]] = {
    "linear-parabolic": LinearParabolic,
    "birds-eye": BirdsEye,
}
