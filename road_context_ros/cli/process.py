"""Run the tasks over bags, videos, image folders or signal logs, as fast as they go."""

import logging
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from road_context_ros.cli.job import Job
from road_context_ros.cli.options import (
    add_overwrite,
    add_parameters,
    add_reading,
    add_show_cabin,
    check_apart,
    check_names_differ,
    configure,
    count,
    named_topics,
    short_name,
)
from road_context_ros.cli.reruns import FILE_PARAMETERS, fingerprint, is_done
from road_context_ros.cli.workers import run_jobs
from road_context_ros.core.errors import InputError
from road_context_ros.core.notices import Notices
from road_context_ros.core.paths import expand_home
from road_context_ros.registry import Configuration, find_task

log = logging.getLogger(__name__)

SUFFIXES = {"out": "", "csv": ".csv", "counts": ".counts.csv", "video": ".mp4", "report": ".html"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT")
    parser.add_argument("--tasks", metavar="a,b", help="default: all that the input can feed")
    parser.add_argument("--json", action="store_true", help="print a line for every result")
    outputs = parser.add_argument_group(
        "outputs", "With several inputs, --jobs or --scheduler, each of these names a folder."
    )
    outputs.add_argument("--out", type=Path, metavar="BAG", help="write the results as a bag")
    outputs.add_argument("--csv", type=Path, metavar="CSV", help="write the results as a table")
    outputs.add_argument(
        "--counts", type=Path, metavar="CSV", help="write each lane's vehicles by interval"
    )
    outputs.add_argument("--video", type=Path, metavar="MP4", help="write an annotated video")
    outputs.add_argument("--report", type=Path, metavar="HTML", help="write a page about it")
    parser.add_argument(
        "--map", type=Path, metavar="HTML", help="map the snow of all the inputs, with GeoJSON"
    )
    add_show_cabin(parser)
    parser.add_argument(
        "--activation", action="store_true", help="show where the driver model looks"
    )
    workers = parser.add_mutually_exclusive_group()
    workers.add_argument("--jobs", type=count, metavar="N", help="process N inputs at a time")
    workers.add_argument("--scheduler", metavar="ADDRESS", help="process on this Dask cluster")
    add_reading(parser)
    add_parameters(parser)
    add_overwrite(parser)


def run(options: Namespace) -> int:
    for path in options.inputs:
        if re.match(r"(?i:rtsps?|rtmps?|https?):/|/dev/(video|v4l)", str(path)):
            raise InputError(f"{path}: process reads files; the player node reads a live camera")
    batch = bool(len(options.inputs) > 1 or options.jobs or options.scheduler)
    jobs = list(_plan(options, batch=batch))
    targets = [target for job in jobs for target in job.outputs.values()]
    check_apart(options.inputs, targets)
    if len({target.resolve() for target in targets}) < len(targets):
        check_names_differ(options.inputs)
        raise InputError("two outputs have the same name")
    if batch and targets:
        jobs = [job for job in map(_remainder, jobs) if job.outputs or options.map]
        if done := len(options.inputs) - len(jobs):
            log.info("skipping %d done already; --overwrite does them again", done)
    with ExitStack() as stack:
        if options.map:
            from road_context_ros.cli.mapping import mapped  # Only pages need Jinja.

            jobs = stack.enter_context(mapped(jobs, options.map, overwrite=options.overwrite))
        failures = run_jobs(
            list(map(_portable, jobs)) if options.scheduler else jobs,
            processes=options.jobs or 1,
            scheduler=options.scheduler,
            titles=batch and not options.json,
        )
    if batch and failures:
        log.error("road-context: %d of %d inputs failed", failures, len(options.inputs))
    return failures > 0


def _plan(options: Namespace, *, batch: bool) -> Iterator[Job]:
    notices = Notices()
    configuration = configure(options, notices)
    names = options.tasks.split(",") if options.tasks else ()
    tasks = [find_task(name.strip()).name for name in names]
    outputs = {flag: target for flag in SUFFIXES if (target := getattr(options, flag))}
    for path in options.inputs:
        inside = {flag: to / f"{short_name(path)}{SUFFIXES[flag]}" for flag, to in outputs.items()}
        yield Job(
            input=path,
            outputs=inside if batch else outputs,
            tasks=tasks,
            configuration=configuration,
            topics=named_topics(options),
            fps=options.fps,
            json=options.json,
            show_cabin=options.show_cabin,
            activation=options.activation,
            overwrite=options.overwrite,
            notices=list(notices),
        )


def _remainder(job: Job) -> Job:
    """The job with only the outputs that an earlier run of it has not written."""
    flags = [job.tasks, job.topics, job.fps, job.show_cabin, job.activation]
    try:
        job = replace(job, fingerprint=fingerprint(job.input, job.configuration, flags))
    except OSError:
        return job  # It will fail by itself, and let the others go on.
    if job.overwrite:
        return job
    missing = {flag: to for flag, to in job.outputs.items() if not is_done(to, job.fingerprint)}
    return replace(job, outputs=missing)


def _portable(job: Job) -> Job:
    """A cluster's workers share our files, but not our working folder."""
    values = dict(job.configuration.values)
    for name, value in values.items():
        if name.endswith(FILE_PARAMETERS) and value:
            values[name] = str(expand_home(str(value)).absolute())
    return replace(
        job,
        input=job.input.absolute(),
        outputs={flag: target.absolute() for flag, target in job.outputs.items()},
        configuration=Configuration(values),
    )
