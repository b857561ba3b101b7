"""`predict` and `evaluate`, on images, target lists, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Road
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.evaluation.classification import score_predictions
from road_context_ros.inference.model_folder import ModelCard, ModelFolder, save_model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.radar_targets import RadarTargets, read_target_list
from road_context_ros.road_type.model import NO_CAMERA, CameraRadarModel
from road_context_ros.task import Training


def predict_one(
    model: CameraRadarModel, image: CameraImage | None, targets: RadarTargets | None
) -> Classification:
    model.show(targets)
    seen = model.camera.predict(image) if model.camera and image else NO_CAMERA
    return replace(model.combine(seen, targets)[0], outputs={})


def predict_all(
    model: CameraRadarModel, examples: Sequence[Example], *, camera: bool = True, radar: bool = True
) -> list[Classification]:
    return [
        predict_one(
            model,
            example.image() if camera and example.has_image else None,
            read_target_list(example.radar) if radar and example.radar else None,
        )
        for example in tqdm(examples, "scoring", leave=False, delay=1)
    ]


def score_each_sensor(model: CameraRadarModel, examples: Sequence[Example]) -> Json:
    """Where rows have both, what each sensor scores alone, and the two together."""
    paired = [example for example in examples if example.radar and example.has_image]
    uses = {"radar": (False, True), "camera": (True, False), "both": (True, True)}
    return {
        name: score_predictions(Road.texts(), paired, predict_all(model, paired, camera=c, radar=r))
        for name, (c, r) in uses.items()
        if paired and model.camera and model.hears_radar_alone
    }


def score_and_save(
    request: Training, card: ModelCard, networks: Mapping[str, bytes], held_out: Sequence[Example]
) -> Json:
    """Score the exported networks as a node would run them, and save them with those scores."""
    with TemporaryDirectory() as draft:
        save_model(Path(draft), card, networks)
        model = CameraRadarModel(ModelFolder.load(card.task, draft), Runtime())
    scores = score_predictions(Road.texts(), held_out, predict_all(model, held_out))
    save_model(request.out, replace(card, scores=scores), networks, overwrite=request.overwrite)
    return scores
