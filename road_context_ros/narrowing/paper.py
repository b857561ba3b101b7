"""The paper's five features, and running any of its five classifiers on them."""

import numpy as np

from road_context_ros.camera.detector import CellDetector, Detector
from road_context_ros.core.errors import blaming
from road_context_ros.core.image import Picture
from road_context_ros.core.results import Level
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import CARD, Model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.narrowing import patches, traffic
from road_context_ros.narrowing.cue_classifier import OPINIONS, CueClassifier, Features, Window
from road_context_ros.narrowing.depth import DEPTH, DepthFinder, boundary_slopes

CUES = ("colour", "spectrum", "traffic_lights", "vehicles", "snow_boundary")
MOVING = ("traffic_lights", "vehicles")
DETECTOR = "detector"
LEAST_SCORE = 0.35


def look(picture: Picture, detector: Detector, depth: DepthFinder) -> dict[str, Array]:
    """What each cue sees in one frame."""
    road, boxes = patches.road_patches(picture), detector.detect(picture, LEAST_SCORE)
    return {
        "colour": patches.colour(road),
        "spectrum": patches.spectrum(road),
        "traffic_lights": traffic.light_place(boxes, picture.size),
        "vehicles": traffic.car_places(boxes, picture.size),
        "snow_boundary": boundary_slopes(depth.nearness(picture)),
    }


def window_features(window: Window) -> Features:
    features = {}
    for cue in CUES:
        seen = np.array([frame[cue] for frame in window.frames])
        vector = traffic.courses(np.array(window.times), seen) if cue in MOVING else seen.mean(0)
        features[cue] = vector.astype(np.float32)
    return features


class PaperClassifier(CueClassifier):
    """The head takes the five features, each 1xD."""

    cues = CUES

    def __init__(self, model: Model, runtime: Runtime) -> None:
        super().__init__(model, Level, runtime)
        with blaming(model.folder / CARD, KeyError, TypeError, ValueError):
            width, height = map(int, model.card.preprocessing["depth_size"])
        self._depth = DepthFinder(runtime.open(model, DEPTH), (width, height))
        self._detector = CellDetector(model, runtime, DETECTOR)
        self._fusion = runtime.open(model, HEAD)

    def run(self, picture: Picture) -> dict[str, Array]:
        seen = look(picture, self._detector, self._depth)
        return seen | self.fuse(self.features(Window().add(0, seen)))

    def features(self, window: Window) -> Features:
        return window_features(window)

    def fuse(self, features: Features) -> dict[str, Array]:
        fused = self._fusion.run({cue: features[cue][np.newaxis] for cue in CUES})
        # Early fusion asks no cue for its opinion.
        silent = np.full((1, len(CUES), len(Level.texts())), np.nan)
        return {"logits": fused["logits"][0], OPINIONS: fused.get(OPINIONS, silent)[0]}
