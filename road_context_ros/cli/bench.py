"""Time the tasks on this computer, on a simulated drive or on your own video."""

import logging
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from road_context_ros.bench.costs import CHOICES
from road_context_ros.bench.figures import Comparison, Cost
from road_context_ros.bench.parts import PARTS, can_run, run_part
from road_context_ros.bench.plan import SIZES, Plan
from road_context_ros.bench.tables import tables
from road_context_ros.cli.options import count, positive, print_json
from road_context_ros.core.image import size_of

log = logging.getLogger(__name__)

NEEDED = "ROS, and this package built with colcon"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("video", type=Path, nargs="?", metavar="VIDEO", help="of a front camera")
    for flag, choices, purpose in (
        ("--parts", PARTS, "what to measure"),
        ("--tasks", CHOICES, "for api, process and nodes"),
        ("--sizes", SIZES, "likewise"),
    ):
        parser.add_argument(
            flag,
            type=_some_of(choices),
            default=list(choices),
            metavar="a,b",
            help=f"{purpose}: {', '.join(choices)}",
        )
    parser.add_argument("--peer", type=Path, metavar="ONNX", help="a network to time beside ours")
    parser.add_argument("--repeats", type=count, default=3, metavar="N", help="default: 3")
    parser.add_argument(
        "--seconds", type=positive, default=2.0, metavar="S", help="of video a repeat; default: 2"
    )
    parser.add_argument("--json", action="store_true", help="print every repeat's figures")


def run(options: Namespace) -> int:
    cv2.setNumThreads(1)
    skipped = {name: [NEEDED] for name in options.parts if not can_run(name)}
    figures: list[Comparison | Cost] = []
    with TemporaryDirectory(prefix="road-context-bench-") as folder:
        plan = Plan(
            folder=Path(folder),
            own_video=options.video,
            peer=options.peer,
            repeats=options.repeats,
            seconds=options.seconds,
            tasks=options.tasks,
            sizes=options.sizes,
        )
        if options.video:
            log.info("%s: is %dx%d", options.video, *size_of(plan.road[0]))
        for name in (name for name in options.parts if name not in skipped):
            log.info("measuring %s", name)
            figures += run_part(name, plan)
    comparisons = [figure for figure in figures if isinstance(figure, Comparison)]
    costs = [figure for figure in figures if isinstance(figure, Cost)]
    road = str(options.video or "simulated")
    if options.json:
        rows = [asdict(row) | {"outcome": row.outcome} for row in comparisons]
        found = {"comparisons": rows, "costs": list(map(asdict, costs)), "skipped": skipped}
        print_json({"road": road} | found, indent=2)
        return 0
    print(f"Road: {road}. The cabin, radar and toll lane are simulated.")
    print(f"Times are CPU time, but for latency: the median of {options.repeats}, and their range.")
    for table in tables(comparisons, costs):
        print(f"\n{table}")
    for name, lacked in skipped.items():
        print(f"\nNot measured: {name} needs {' and '.join(lacked)}.")
    return 0


def _some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        named = {name.strip().casefold() for name in text.split(",")}
        if unknown := named - {choice.casefold() for choice in choices}:
            raise ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(choices)}")
        return [choice for choice in choices if choice.casefold() in named]

    return parse
