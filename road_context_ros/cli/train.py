"""Write a model folder. With no method, adapt the default model to your own files."""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from road_context_ros.cli.options import (
    add_overwrite,
    add_parameters,
    configure,
    positive,
    print_json,
)
from road_context_ros.core.atomic import check_free
from road_context_ros.core.errors import InputError
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import BACKBONE, CARD
from road_context_ros.registry import TASKS, models_of
from road_context_ros.task import Training
from road_context_ros.training.checkpoints import check_resumable, discard_checkpoints

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "task",
        choices=(*TASKS, BACKBONE),
        metavar="TASK",
        help=f"{', '.join(TASKS)}; or {BACKBONE}, which the front tasks share",
    )
    parser.add_argument("manifest", type=Path, metavar="MANIFEST")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--method", metavar="NAME", help="one of those in the task's manual")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--epochs", type=int, help="for methods that train a network")
    parser.add_argument("--minutes", type=positive, help="the time budget of a search")
    parser.add_argument(
        "--unlabelled",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="more pictures, for methods that label them themselves",
    )
    parser.add_argument(
        "--depth", type=Path, metavar="ONNX", help="a depth network, for narrowing's paper methods"
    )
    parser.add_argument("--terms", default=Training.terms, help="the data's terms, for model.json")
    parser.add_argument(
        "--drawings",
        action="store_true",
        help="also learn the demo's drawings; for the backbone, convnext and cues",
    )
    parser.add_argument(
        "--device", default=Training.device, help="to train networks on: cpu, cuda or cuda:N"
    )
    parser.add_argument("--resume", action="store_true", help="continue from DIR.checkpoint")
    add_parameters(parser)
    add_overwrite(parser)


def run(options: Namespace) -> int:
    if options.seed < 0 or (options.epochs is not None and options.epochs < 1):
        raise InputError("--seed must be 0 or more, and --epochs 1 or more")
    options.unlabelled = tuple(options.unlabelled)
    request = Training(**{field.name: getattr(options, field.name) for field in fields(Training)})
    configuration = configure(options)
    check_resumable(request)
    if request.device != Training.device:
        from road_context_ros.training.devices import find_device

        find_device(request.device)  # Before the data is read, which can take long.
    if options.task == BACKBONE:
        from road_context_ros.training.backbone.train import train

        report = train(request)
    else:
        report = _train_task(options.task, request, configuration.settings(options.task))
    discard_checkpoints(request)
    print_json(report, indent=2)
    return 0


def _train_task(task: str, request: Training, settings: Any) -> Json:
    models = models_of(task)
    if request.method is not None and request.method not in models.methods:
        known = ", ".join(models.methods)
        raise InputError(f"{task} has no method {request.method!r}; choose from {known}")
    check_free(request.out, overwrite=request.overwrite, marker=CARD)
    if settings.model:
        log.warning("%s is not used: adapting always starts from the default", settings.model)
    return models.train(request, settings)
