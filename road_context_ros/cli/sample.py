"""Pick the varied and uncertain frames of recordings, with guesses for you to correct."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from tqdm import tqdm

from road_context_ros.cli.options import (
    add_overwrite,
    add_parameters,
    add_reading,
    add_task,
    check_apart,
    check_names_differ,
    configure,
    count,
    named_topics,
    positive,
    short_name,
)
from road_context_ros.core.atomic import staged
from road_context_ros.core.errors import InputError
from road_context_ros.datasets.guessing import FRAMES_A_CLASS, SCENES, Guesser
from road_context_ros.datasets.manifests import frame_name
from road_context_ros.datasets.selection import Candidate, Selection
from road_context_ros.io.camera_frames import TimedFrame, camera_frames
from road_context_ros.io.result_tables import table_writer
from road_context_ros.registry import find_task, models_of

log = logging.getLogger(__name__)

GUESSES = "guesses.csv"
SHORTEST_PERIOD = 0.02
"""File names tell frames apart by hundredths of a second."""


def add_arguments(parser: ArgumentParser) -> None:
    add_task(parser)
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--count",
        type=count,
        metavar="N",
        help=f"default: {FRAMES_A_CLASS} for each class, or {SCENES} for vehicles and lane",
    )
    parser.add_argument(
        "--every", type=positive, default=0.5, metavar="SECONDS", help="between frames considered"
    )
    add_reading(parser)
    add_parameters(parser)
    add_overwrite(parser)


def run(options: Namespace) -> int:
    check_apart(options.inputs, [options.out])
    check_names_differ(options.inputs)
    configuration, models = configure(options), models_of(options.task)
    if models.guesser is None:
        raise InputError(f"this {options.task} model does not classify pictures")
    guesser = models.guesser(
        configuration.model(options.task), configuration.settings(options.task)
    )
    camera = next(stream for stream in find_task(options.task).streams if stream.is_camera)
    selection = Selection(options.count or guesser.count)
    with staged(options.out, overwrite=options.overwrite, marker=GUESSES) as draft:
        for path in options.inputs:
            frames = camera_frames(path, camera, named_topics(options), options.fps)
            for candidate in _candidates(guesser, path, _spaced(frames, options.every)):
                selection.offer(candidate)
        if not (chosen := selection.chosen()):
            raise InputError("no frame is usable")
        draft.mkdir(parents=True)
        counts = guesser.write(draft, chosen)
        _list_guesses(draft / GUESSES, chosen)
    print("\n".join(f"{number:5}  {options.out / folder}" for folder, number in counts.items()))
    log.info(
        "%s, and run: road-context train %s %s --out MODEL",
        guesser.advice,
        options.task,
        options.out,
    )
    return 0


def _spaced(frames: Iterable[TimedFrame], period: float) -> Iterator[TimedFrame]:
    due = 0.0
    for frame in frames:
        if frame.time >= due:
            due = frame.time + max(period, SHORTEST_PERIOD) - 1e-6
            yield frame


def _candidates(guesser: Guesser, path: Path, frames: Iterable[TimedFrame]) -> Iterator[Candidate]:
    faults, name = Counter[str](), short_name(path).lstrip(".")
    for frame in tqdm(frames, name, unit="frame", leave=False, delay=2, disable=None):
        try:
            yield guesser.guess(frame_name(name, frame.time), frame.image())
        except InputError as error:
            faults[str(error)] += 1
    for cause, times in faults.most_common(3):
        log.warning("%s: skipped %d: %s", path, times, cause)


def _list_guesses(path: Path, chosen: Iterable[Candidate]) -> None:
    with table_writer(path, ("name", "guess", "confidence", "doubt")) as write:
        for candidate in sorted(chosen, key=lambda candidate: -candidate.doubt):
            write(vars(candidate))
