"""Score a model on labelled files, with intervals and a confusion matrix."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from road_context_ros.cli.options import (
    add_overwrite,
    add_parameters,
    add_show_cabin,
    add_task,
    check_apart,
    configure,
    print_json,
)
from road_context_ros.core.atomic import check_free, staged
from road_context_ros.core.streams import CABIN
from road_context_ros.evaluation.detection import ScoredFrame
from road_context_ros.evaluation.request import Evaluation, ScoredExample
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.registry import find_task, models_of
from road_context_ros.report.marked_frames import plot_worst
from road_context_ros.report.privacy import privacy_filter

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_task(parser)
    parser.add_argument("manifest", type=Path, metavar="MANIFEST")
    parser.add_argument("--report", type=Path, metavar="HTML", help="write a page on the scores")
    add_show_cabin(parser)
    parser.add_argument(
        "--plots", type=Path, metavar="DIR", help="draw the errors of passage, vehicles or lane"
    )
    add_parameters(parser)
    add_overwrite(parser)


def run(options: Namespace) -> int:
    configuration, task = configure(options), find_task(options.task)
    settings = configuration.settings(task.name)
    if options.report:
        check_apart([options.manifest], [options.report])
        check_free(options.report, overwrite=options.overwrite)
    if options.plots:
        check_free(options.plots, overwrite=False)
    scored: list[ScoredExample] = []
    scored_frames: list[ScoredFrame] = []
    request = Evaluation(
        manifest=options.manifest,
        plots=options.plots,
        on_example=scored.append,
        on_frame=scored_frames.append,
    )
    scores = models_of(task.name).evaluate(configuration.model(task.name), settings, request)
    print_json(scores, indent=2)
    allowed = privacy_filter(configuration, show_cabin=options.show_cabin)
    may_show = allowed if options.show_cabin or CABIN not in task.streams else lambda _: False
    if options.plots and scored_frames:
        plot_worst(scored_frames, options.plots, may_show)
    elif options.plots and scored:
        log.warning("--plots draws nothing for %s; --report shows its mistakes", task.name)
    if options.report:
        from road_context_ros.report.evaluation import write_evaluation

        model = ModelFolder.load(task.name, settings.model)
        with staged(options.report, overwrite=options.overwrite) as draft:
            write_evaluation(
                draft, options.manifest, model, scores, scored, scored_frames, may_show
            )
    return 0
