"""The paper's five features, and running any of its five classifiers on them."""

import numpy as np

from road_context_ros.camera.detector import CellDetector, Detector
from road_context_ros.core.errors import error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.narrowing import patches, traffic
from road_context_ros.narrowing.depth import DEPTH, DepthEstimator, boundary_slopes
from road_context_ros.narrowing.model import (
    CUE_PROBABILITIES,
    CueClassifier,
    Features,
    Window,
)

CUES = ("colour", "spectrum", "traffic_lights", "vehicles", "snow_boundary")
MOVING = ("traffic_lights", "vehicles")
DETECTOR = "detector"
MIN_SCORE = 0.35


def look(image: CameraImage, detector: Detector, depth: DepthEstimator) -> dict[str, Array]:
    """What each cue sees in one frame."""
    road, boxes = patches.road_patches(image), detector.detect(image, MIN_SCORE)
    return {
        "colour": patches.colour(road),
        "spectrum": patches.spectrum(road),
        "traffic_lights": traffic.light_place(boxes, image.size),
        "vehicles": traffic.car_places(boxes, image.size),
        "snow_boundary": boundary_slopes(depth.disparity(image)),
    }


def window_features(window: Window) -> Features:
    features = {}
    for cue in CUES:
        seen = np.array([frame[cue] for frame in window.frames])
        vector = (
            traffic.motion_features(np.array(window.times), seen) if cue in MOVING else seen.mean(0)
        )
        features[cue] = vector.astype(np.float32)
    return features


class PaperClassifier(CueClassifier):
    """The head takes the five features, each 1xD."""

    cues = CUES

    def __init__(self, model: ModelFolder, runtime: Runtime) -> None:
        super().__init__(model, Level)
        with error_context(model.folder / CARD, KeyError, TypeError, ValueError):
            width, height = map(int, model.card.preprocessing["depth_size"])
        self._depth = DepthEstimator(runtime.open(model, DEPTH), (width, height))
        self._detector = CellDetector(model, runtime, DETECTOR)
        self._fusion = runtime.open(model, HEAD)

    def run(self, image: CameraImage) -> dict[str, Array]:
        seen = look(image, self._detector, self._depth)
        return seen | self.fuse(self.features(Window().add(0, seen)))

    def features(self, window: Window) -> Features:
        return window_features(window)

    def fuse(self, features: Features) -> dict[str, Array]:
        fused = self._fusion.run({cue: features[cue][np.newaxis] for cue in CUES})
        # Early fusion asks no cue for its opinion.
        silent = np.full((1, len(CUES), len(Level.texts())), np.nan)
        return {
            "logits": fused["logits"][0],
            CUE_PROBABILITIES: fused.get(CUE_PROBABILITIES, silent)[0],
        }
