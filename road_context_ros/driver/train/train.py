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
from road_context_ros.driver.train import adapt, cnn, convnext, default, svc, vgg
from road_context_ros.driver.train.dataset import Lesson, are_sharp, load_pictures, truth_of
from road_context_ros.driver.train.fitting import Network
from road_context_ros.driver.train.int8 import with_int8_layers
from road_context_ros.driver.train.ood import Guarded
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference import runtime
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import Card, Model, save_model
from road_context_ros.task import Training
from road_context_ros.training.adapt import adapted_card
from road_context_ros.training.export import to_onnx
from road_context_ros.training.linear_head import fit_temperature
from road_context_ros.training.provenance import describe_training

TRAINERS: dict[str, Callable[[Lesson], Network]] = {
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
STRANGENESS_MARGIN = 1.2


def train(request: Training) -> Json:
    torch.manual_seed(request.seed)
    lesson = Lesson.prepare(request)
    if request.method:
        card, exported = _finish(TRAINERS[request.method](lesson), lesson)
        report = card.scores
    else:
        default = Model.load(DriverState.task)
        network = adapt.restore(default)
        lesson = adapt.as_left_hand_drive(network, adapt.checked(lesson))
        before = adapt.scores_before(default, lesson)
        adapt.adapt(network, lesson)
        card, exported = _finish(network, lesson)
        inherited = replace(card, training=default.card.training)
        card = adapted_card(inherited, request, before, card.scores, samples=len(lesson.pictures))
        report = {"before": before, "after": card.scores}
    save_model(request.out, card, {HEAD: exported}, overwrite=request.overwrite)
    return report


def _finish(network: Network, lesson: Lesson) -> tuple[Card, bytes]:
    exported = _export(Guarded(network.eval(), lesson))
    calibration, scores = _calibrate(exported, network.size, lesson)
    request, (width, height) = lesson.request, network.size
    card = Card(
        task=DriverState.task,
        method=request.method or "adapted",
        labels=list(LABELS),
        preprocessing={
            "width": width,
            "height": height,
            "right_hand_drive": lesson.right_hand_drive,
        },
        calibration=calibration,
        scores=scores,
        training={
            **describe_training(request, len(lesson.pictures)),
            "epochs": request.epochs,
            "unlabelled_pictures": len(lesson.unlabelled),
            "groups": len({example.group for example in lesson.examples}),
        },
    )
    return card, exported


def _export(guarded: Guarded) -> bytes:
    width, height = guarded.network.size
    blank = torch.zeros(1, height, width, 3, dtype=torch.uint8)
    int8 = isinstance(guarded.network, convnext.ConvNext)
    exported = to_onnx(guarded, {"picture": blank}, list(guarded(blank)), half_weights=not int8)
    return with_int8_layers(exported) if int8 else exported


def _calibrate(exported: bytes, size: Size, lesson: Lesson) -> tuple[Json, Json]:
    """The temperature and strangeness limit that suit the held-out groups, and their scores."""
    pictures = load_pictures(example.picture() for example in lesson.held_out)
    sharp = np.flatnonzero(are_sharp(pictures, size)).tolist()
    examples = [lesson.held_out[index] for index in sharp]
    shown = [pictures[index][:, :: -1 if lesson.right_hand_drive else 1] for index in sharp]
    network = runtime.Network(exported, runtime.Runtime())
    answers = [network.run({"picture": resize(pixels, size)[np.newaxis]}) for pixels in shown]
    logits, strangeness = (
        np.concatenate([answer[name] for answer in answers], dtype=float)
        for name in ("logits", "strangeness")
    )
    if lesson.right_hand_drive:
        logits = logits[:, MIRRORED]
    truth, groups = truth_of(examples), [example.group for example in examples]
    temperature = fit_temperature(logits, truth)
    limit = round(STRANGENESS_MARGIN * float(np.quantile(strangeness, 0.99)), 3)
    scores = class_scores(
        LABELS, truth, softmax(logits / temperature), strangeness <= limit, groups
    )
    note = (
        "on groups held out of training, which also set the temperature and the strangeness limit"
    )
    return {"temperature": temperature, "strangeness_limit": limit}, {"measured": note, **scores}
