"""Training any of the paper's six methods."""

import numpy as np
import torch

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Road, RoadType
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.evaluation.classification import score_predictions
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import RADAR, ModelCard, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.radar_targets import read_target_list
from road_context_ros.road_type.evaluate import predict_all
from road_context_ros.road_type.model import CameraRadarModel
from road_context_ros.road_type.radar_features import slots
from road_context_ros.road_type.settings import RoadTypeSettings
from road_context_ros.road_type.train.paper_networks import SIZE, PaperSVC, fit_network
from road_context_ros.task import Training
from road_context_ros.training.export import to_onnx
from road_context_ros.training.loop import Trainer
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.saving import score_and_save
from road_context_ros.training.splits import held_out

EPOCHS = {"image": 30, "radar": 200, "combined": 30}


def train(request: Training, settings: RoadTypeSettings) -> Json:
    assert request.method
    family, _, source = request.method.partition("-")
    camera, radar = source != "radar", source != "image"
    examples = [
        example
        for example in read_manifest(request.manifest, Road.texts())
        if (example.has_image or not camera) and (example.radar or not radar)
    ]
    if not examples:
        raise InputError(f"{request.manifest}: no row has the files that {request.method} needs")
    training, test = held_out(examples, request.seed)
    y_true = np.array([Road.texts().index(example.label) for example in training])
    arrays = {}
    if camera:
        arrays["picture"] = [example.image().resized(SIZE) for example in training]
    if radar:
        arrays["slots"] = [slots(read_target_list(e.radar, settings)) for e in training if e.radar]
    inputs = {name: torch.from_numpy(np.stack(rows)) for name, rows in arrays.items()}

    if family == "nn":
        trainer = Trainer(request, [y_true, *inputs.values()])
        network = fit_network(trainer, [*inputs.values()], y_true, request.epochs or EPOCHS[source])
    else:
        network = PaperSVC([*inputs.values()], y_true, np.random.default_rng(request.seed))
    exported = to_onnx(network, {name: batch[:1] for name, batch in inputs.items()}, ["logits"])
    card = ModelCard(
        task=RoadType.task,
        method=request.method,
        labels=list(Road.texts()),
        preprocessing={"width": SIZE[0], "height": SIZE[1]} if camera else {},
        training=describe_training(request, len(training)),
    )

    def score(folder: ModelFolder) -> Json:
        model = CameraRadarModel(folder, settings, Runtime())
        return score_predictions(Road.texts(), test, predict_all(model, test))

    return score_and_save(request, card, {HEAD if camera else RADAR: exported}, score)
