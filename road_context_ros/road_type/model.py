"""A road type model: its camera network, its radar network, and how their predictions combine."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from road_context_ros.camera.classifier import HeadClassifier
from road_context_ros.camera.framing import Framer
from road_context_ros.camera.model import CameraModel
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification, softmax
from road_context_ros.core.results import Road
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import RADAR, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io import tables
from road_context_ros.io.radar_targets import RadarOptions, RadarTargets, read_target_list
from road_context_ros.road_type import radar_features

log = logging.getLogger(__name__)

MIN_TARGETS = 3
RADAR_FLOOR = 0.02
"""No class is ever ruled out by radar, so a confident camera cannot be overturned."""
DEFAULT_RADAR_ACCURACY = 0.6254
"""The default's on unseen drives. A model whose camera head alone was adapted has that network."""
NO_DOPPLER = "the radar is left out, as it has no known Doppler field; name it in radar_fields"
ENCODINGS = {"features": radar_features.features, "slots": radar_features.slots}
NO_TARGETS = RadarTargets(*np.empty((4, 0)))
NO_CAMERA = Classification(Status.UNCERTAIN, Road, np.full(len(Road.texts()), 1 / 3))
"""Stands for the camera's prediction where there is only a scan."""


def fuse(camera: Array, radar: Array, weight: float) -> Array:
    """Multiply two calibrated distributions, with the radar's counting for `weight` of its own."""
    product = camera * np.maximum(radar, RADAR_FLOOR) ** weight
    return np.asarray(product / product.sum(axis=-1, keepdims=True))


class CameraRadarModel(CameraModel[Classification[Road]]):
    """Besides a classifier's networks, a model may have `radar.onnx`, for late fusion.

    It takes `features` or `slots` and gives `logits`. The card has `radar_temperature` and
    `radar_weight`. A head that takes `slots` beside its image fuses early instead.
    """

    def __init__(self, folder: ModelFolder, radar: RadarOptions, runtime: Runtime) -> None:
        self.folder, self.radar_options = folder, radar
        self.camera = HeadClassifier(folder, Road, runtime) if HEAD in folder.hashes else None
        self._radar = (
            runtime.open(folder, RADAR) if RADAR in folder.hashes or not self.camera else None
        )
        self._temperature = float(folder.card.calibration.get("radar_temperature", 1.0))
        self.radar_weight = float(folder.card.calibration.get("radar_weight", 1.0))
        scores = folder.card.scores.get(RADAR, {}) if self.camera else folder.card.scores
        self._radar_accuracy = float(scores.get("accuracy") or DEFAULT_RADAR_ACCURACY)
        self.fuses_early = self.camera is not None and "slots" in self.camera.network.inputs

    @property
    def has_radar_network(self) -> bool:
        return self._radar is not None

    def misses_doppler(self, targets: RadarTargets) -> bool:
        """Without speeds, a network that takes them would judge as if nothing moved."""
        return self._radar is not None and "features" in self._radar.inputs and targets.lacks_speed

    def predict(
        self, image: CameraImage | None, targets: RadarTargets | None = None
    ) -> Classification[Road]:
        """From an image, a scan, or both."""
        seen = NO_CAMERA
        if image is not None and self.camera:
            scene = Framer().frame(image)
            seen = self.infer(scene, targets)
            seen = replace(seen, status=image_fault(scene) or seen.status)
        elif targets is None and image is not None:
            raise self._cannot_judge("a picture")
        return self.combine(seen, targets)[0]

    def predict_file(self, path: Path) -> Classification[Road]:
        """From an image or a target list."""
        with error_context(path):
            if path.suffix.lower() not in tables.SUFFIXES:
                return super().predict_file(path)
            if not self.has_radar_network:
                raise self._cannot_judge("a target list")
            targets = read_target_list(path, self.radar_options)
            if self.misses_doppler(targets):
                log.warning("%s: %s", path, NO_DOPPLER)
            return self.predict(None, targets)

    def infer(
        self, image: CameraImage, targets: RadarTargets | None = None
    ) -> Classification[Road]:
        """The camera's network alone. Only one that fuses early looks at `targets`."""
        if self.camera is None:
            return NO_CAMERA
        if not self.fuses_early:
            return self.camera.infer(image)
        slots = radar_features.slots(targets or NO_TARGETS)[np.newaxis]
        return self.camera.classify(self.camera.network.run(image, slots=slots))

    def reject(self, image: CameraImage, fault: Status) -> Classification[Road]:
        return replace(self.infer(image), status=fault)

    def unknown(self, status: Status) -> Classification[Road]:
        return Classification(status, Road, np.full(len(Road.texts()), np.nan))

    def radar_scores(self, targets: RadarTargets | None) -> Array | None:
        """The radar network's probabilities, if it has anything to go on."""
        if self._radar is None or targets is None or len(targets.x) < MIN_TARGETS:
            return None
        if self.misses_doppler(targets):
            return None
        (name,) = self._radar.inputs
        logits = self._radar.run({name: ENCODINGS[name](targets)[np.newaxis]})["logits"]
        return softmax(logits[0].astype(float) / self._temperature)

    def combine(
        self, seen: Classification[Road], targets: RadarTargets | None
    ) -> tuple[Classification[Road], tuple[str, ...]]:
        """The prediction of whichever sensors work, and their names."""
        radar = self.radar_scores(targets)
        if seen.status is not Status.OK:
            if radar is None:
                return seen, ()
            return self.limit_confidence(Classification(Status.OK, Road, radar)), (RADAR,)
        if radar is not None and self.radar_weight:
            return seen.with_scores(fuse(seen.scores, radar, self.radar_weight)), ("camera", RADAR)
        return seen, ("camera", RADAR) if self.fuses_early and targets else ("camera",)

    def limit_confidence(self, alone: Classification[Road]) -> Classification[Road]:
        """Mix radar's answer with the uniform one until it is no surer than it has been right."""
        uniform, top = 1 / len(alone.scores), alone.scores.max()
        limit = max(self._radar_accuracy, uniform + 0.01)  # The order of the classes survives.
        if top <= limit:
            return alone
        return alone.with_scores(
            uniform + (alone.scores - uniform) * (limit - uniform) / (top - uniform)
        )

    def _cannot_judge(self, kind: str) -> InputError:
        return InputError(f"a {self.folder.card.method} model cannot judge {kind} alone")
