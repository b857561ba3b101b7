"""Exporting a trained cabin network, calibrating it on unseen drivers, and saving it."""

from collections.abc import Sequence

import numpy as np
import torch

from road_context_ros.core.image import resize
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import DriverState
from road_context_ros.core.types import Array, Json, Size
from road_context_ros.driver.model import LABELS, MIRRORED
from road_context_ros.driver.train.convnext import ConvNext
from road_context_ros.driver.train.dataset import (
    CabinDataset,
    are_sharp,
    class_indices,
    load_images,
)
from road_context_ros.driver.train.network import CabinNetwork
from road_context_ros.driver.train.ood import WithOodScore
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelCard, save_model
from road_context_ros.inference.network import Network
from road_context_ros.task import Training
from road_context_ros.training.export import to_onnx
from road_context_ros.training.int8 import quantise_dynamic
from road_context_ros.training.linear_head import fit_temperature
from road_context_ros.training.provenance import describe_training

# New drivers differ by more than the few who are held out can show.
OOD_MARGIN = 1.2


def save(request: Training, card: ModelCard, exported: bytes) -> Json:
    save_model(request.out, card, {HEAD: exported}, overwrite=request.overwrite)
    return card.scores


def export_and_calibrate(
    network: CabinNetwork, dataset: CabinDataset, drawings: Sequence[Array] = ()
) -> tuple[ModelCard, bytes]:
    """`drawings` are in its distribution too."""
    exported = _export(WithOodScore(network.eval(), dataset, drawings))
    calibration, scores = _calibrate(exported, network.size, dataset)
    request, (width, height) = dataset.request, network.size
    card = ModelCard(
        task=DriverState.task,
        method=request.method or "adapted",
        labels=list(LABELS),
        preprocessing={
            "width": width,
            "height": height,
            "right_hand_drive": dataset.right_hand_drive,
        },
        calibration=calibration,
        scores=scores,
        training={
            **describe_training(request, len(dataset.images)),
            "epochs": request.epochs,
            "unlabelled_pictures": len(dataset.unlabelled),
            "groups": len({example.group for example in dataset.examples}),
        },
    )
    return card, exported


def _export(scored: WithOodScore) -> bytes:
    width, height = scored.network.size
    blank = torch.zeros(1, height, width, 3, dtype=torch.uint8)
    int8 = isinstance(scored.network, ConvNext)
    exported = to_onnx(scored, {"picture": blank}, list(scored(blank)), half_weights=not int8)
    return quantise_dynamic(exported, ".mlp.") if int8 else exported


def _calibrate(exported: bytes, size: Size, dataset: CabinDataset) -> tuple[Json, Json]:
    """The temperature and OOD threshold that suit the held-out groups, and their scores."""
    images = load_images(example.image() for example in dataset.held_out)
    sharp = np.flatnonzero(are_sharp(images, size)).tolist()
    examples = [dataset.held_out[index] for index in sharp]
    shown = [images[index][:, :: -1 if dataset.right_hand_drive else 1] for index in sharp]
    network = Network(exported)
    outputs = [network.run({"picture": resize(pixels, size)[np.newaxis]}) for pixels in shown]
    logits, ood_score = (
        np.concatenate([output[name] for output in outputs], dtype=float)
        for name in ("logits", "strangeness")
    )
    if dataset.right_hand_drive:
        logits = logits[:, MIRRORED]
    y_true, groups = class_indices(examples), [example.group for example in examples]
    temperature = fit_temperature(logits, y_true)
    threshold = round(OOD_MARGIN * float(np.quantile(ood_score, 0.99)), 3)
    scores = class_scores(
        LABELS, y_true, softmax(logits / temperature), ood_score <= threshold, groups
    )
    note = "on groups held out of training, which also set the temperature and the OOD threshold"
    return {"temperature": temperature, "strangeness_limit": threshold}, {
        "measured": note,
        **scores,
    }
