"""A road type model: its camera network, its radar network, and how their verdicts combine."""

import numpy as np

from road_context_ros.camera.classifier import Classifier
from road_context_ros.core.predictions import Classification, softmax
from road_context_ros.core.results import Road
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import RADAR, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.radar_targets import RadarTargets
from road_context_ros.road_type import radar_features

MIN_TARGETS = 3
RADAR_FLOOR = 0.02
"""No class is ever ruled out by radar, so a confident camera cannot be overturned."""
ENCODINGS = {"features": radar_features.features, "slots": radar_features.slots}
NO_TARGETS = RadarTargets(*np.empty((4, 0)))
NO_CAMERA = Classification(Status.UNCERTAIN, np.full(len(Road.texts()), 1 / len(Road.texts())))
"""Stands for the camera's verdict where there is only a scan."""


def fuse(camera: Array, radar: Array, weight: float) -> Array:
    """Multiply two calibrated opinions, with the radar's counting for `weight` of its own."""
    product = camera * np.maximum(radar, RADAR_FLOOR) ** weight
    return np.asarray(product / product.sum(axis=-1, keepdims=True))


class CameraRadarModel:
    """Besides a Classifier's networks, a model may have `radar.onnx`.

    It takes `features` or `slots` and gives `logits`. The card has `radar_temperature` and
    `radar_weight`. A head that takes `slots` beside its image fuses early instead.
    """

    def __init__(self, model: ModelFolder, runtime: Runtime) -> None:
        self.model = model
        self.camera = Classifier(model, Road, runtime) if HEAD in model.hashes else None
        self._radar = (
            runtime.open(model, RADAR) if RADAR in model.hashes or not self.camera else None
        )
        self._temperature = float(model.card.calibration.get("radar_temperature", 1.0))
        self.radar_weight = float(model.card.calibration.get("radar_weight", 1.0))
        self.fuses_early = self.camera is not None and "slots" in self.camera.inputs
        self.show(None)

    def show(self, targets: RadarTargets | None) -> None:
        """Give an early-fusing head the scan that goes with the next image."""
        if self.camera and self.fuses_early:
            self.camera.side_inputs["slots"] = radar_features.slots(targets or NO_TARGETS)[
                np.newaxis
            ]

    @property
    def hears_radar_alone(self) -> bool:
        return self._radar is not None

    def hear(self, targets: RadarTargets | None) -> Array | None:
        """The radar's probabilities, if it has anything to go on."""
        if self._radar is None or targets is None or len(targets.x) < MIN_TARGETS:
            return None
        (name,) = self._radar.inputs
        logits = self._radar.run({name: ENCODINGS[name](targets)[np.newaxis]})["logits"]
        return softmax(logits[0].astype(float) / self._temperature)

    def combine(
        self, seen: Classification, targets: RadarTargets | None
    ) -> tuple[Classification, tuple[str, ...]]:
        """The verdict of whichever sensors work, and their names."""
        heard = self.hear(targets)
        if seen.status is not Status.OK:
            return (seen, ()) if heard is None else (Classification(Status.OK, heard), (RADAR,))
        if heard is not None and self.radar_weight:
            fused = fuse(seen.probabilities, heard, self.radar_weight)
            return seen.with_probabilities(fused), ("camera", RADAR)
        return seen, ("camera", RADAR) if self.fuses_early and targets else ("camera",)
