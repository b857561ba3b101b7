"""Write a model folder. With no method, adapt the default model to your own files."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from road_context_ros.cli.options import (
    add_overwrite,
    add_parameters,
    configure,
    positive,
    print_json,
)
from road_context_ros.core.atomic import check_free
from road_context_ros.core.errors import InputError
from road_context_ros.inference.model_folder import BACKBONE, CARD
from road_context_ros.registry import TASKS, models_of
from road_context_ros.task import Training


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
    parser.add_argument("--drawings", action="store_true", help="also learn from our drawn images")
    parser.add_argument("--device", default=Training.device, help="cpu, cuda or cuda:N")
    parser.add_argument("--resume", action="store_true", help="continue from the checkpoint")
    add_parameters(parser)
    add_overwrite(parser)


def run(options: Namespace) -> int:
    if options.seed < 0 or (options.epochs is not None and options.epochs < 1):
        raise InputError("--seed must be 0 or more, and --epochs 1 or more")
    options.unlabelled = tuple(options.unlabelled)
    request = Training(**{field.name: getattr(options, field.name) for field in fields(Training)})
    if options.task == BACKBONE:
        from road_context_ros.training.backbone.train import train

        print_json(train(request), indent=2)
        return 0
    models = models_of(options.task)
    if request.method is not None and request.method not in models.methods:
        known = ", ".join(models.methods)
        raise InputError(f"{options.task} has no method {request.method!r}; choose from {known}")
    check_free(request.out, overwrite=request.overwrite, marker=CARD)
    print_json(models.train(request, configure(options).settings(options.task)), indent=2)
    return 0
