"""`road-context train driver`: run a method, calibrate it on unseen drivers, and save it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from road_context_ros.core.image import resize
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import DriverState
from road_context_ros.core.types import Json, Size
from road_context_ros.driver.model import LABELS, MIRRORED
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.train import adapt, cnn, convnext, default, svc, vgg
from road_context_ros.driver.train.dataset import CabinDataset, are_sharp, load_images, truth_of
from road_context_ros.driver.train.fitting import CabinNetwork
from road_context_ros.driver.train.int8 import with_int8_layers
from road_context_ros.driver.train.ood import WithOodScore
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelCard, ModelFolder, save_model
from road_context_ros.inference.network import Network
from road_context_ros.task import Training
from road_context_ros.training.adapt import adapted_card
from road_context_ros.training.export import to_onnx
from road_context_ros.training.linear_head import fit_temperature
from road_context_ros.training.provenance import describe_training

TRAINERS: dict[str, Callable[[CabinDataset], CabinNetwork]] = {
    "convnext": default.train_convnext,
    "svc-pixels": svc.train_svc_pixels,
    "svc-hog": svc.train_svc_hog,
    "svc-pca": svc.train_svc_pca,
    "svc-box-pca": svc.train_svc_box_pca,
    "cnn": cnn.train_cnn,
    "vgg16": vgg.train_vgg16,
    "vgg-gap": vgg.train_vgg_gap,
    "ensemble": vgg.train_ensemble,
    "pseudo-label": vgg.train_pseudo_label,
}
# New drivers differ by more than the few who are held out can show.
OOD_MARGIN = 1.2


def train(request: Training, settings: DriverSettings) -> Json:
    torch.manual_seed(request.seed)
    dataset = CabinDataset.prepare(request)
    if request.method:
        card, exported = _finish(TRAINERS[request.method](dataset), dataset)
        report = card.scores
    else:
        default = ModelFolder.load(DriverState.task)
        network = adapt.restore(default)
        dataset = adapt.as_left_hand_drive(network, adapt.checked(dataset))
        before = adapt.scores_before(default, dataset)
        adapt.adapt(network, dataset)
        card, exported = _finish(network, dataset)
        inherited = replace(card, training=default.card.training)
        card = adapted_card(inherited, request, before, card.scores, samples=len(dataset.images))
        report = {"before": before, "after": card.scores}
    save_model(request.out, card, {HEAD: exported}, overwrite=request.overwrite)
    return report


def _finish(network: CabinNetwork, dataset: CabinDataset) -> tuple[ModelCard, bytes]:
    exported = _export(WithOodScore(network.eval(), dataset))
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


def _export(guarded: WithOodScore) -> bytes:
    width, height = guarded.network.size
    blank = torch.zeros(1, height, width, 3, dtype=torch.uint8)
    int8 = isinstance(guarded.network, convnext.ConvNext)
    exported = to_onnx(guarded, {"picture": blank}, list(guarded(blank)), half_weights=not int8)
    return with_int8_layers(exported) if int8 else exported


def _calibrate(exported: bytes, size: Size, dataset: CabinDataset) -> tuple[Json, Json]:
    """The temperature and strangeness limit that suit the held-out groups, and their scores."""
    images = load_images(example.image() for example in dataset.held_out)
    sharp = np.flatnonzero(are_sharp(images, size)).tolist()
    examples = [dataset.held_out[index] for index in sharp]
    shown = [images[index][:, :: -1 if dataset.right_hand_drive else 1] for index in sharp]
    network = Network(exported)
    answers = [network.run({"picture": resize(pixels, size)[np.newaxis]}) for pixels in shown]
    logits, ood_score = (
        np.concatenate([answer[name] for answer in answers], dtype=float)
        for name in ("logits", "strangeness")
    )
    if dataset.right_hand_drive:
        logits = logits[:, MIRRORED]
    truth, groups = truth_of(examples), [example.group for example in examples]
    temperature = fit_temperature(logits, truth)
    limit = round(OOD_MARGIN * float(np.quantile(ood_score, 0.99)), 3)
    scores = class_scores(LABELS, truth, softmax(logits / temperature), ood_score <= limit, groups)
    note = (
        "on groups held out of training, which also set the temperature and the strangeness limit"
    )
    return {"temperature": temperature, "strangeness_limit": limit}, {"measured": note, **scores}
