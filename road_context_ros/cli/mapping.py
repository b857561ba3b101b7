"""`process --map`: every job leaves a track, and the tracks make one map."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from road_context_ros.cli.job import Job
from road_context_ros.cli.options import check_apart, short_name
from road_context_ros.core.atomic import staged
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import NarrowingLevel
from road_context_ros.report.routes import read_route
from road_context_ros.report.segments import find_segments
from road_context_ros.report.snow_map import write_geojson, write_map

log = logging.getLogger(__name__)


@contextmanager
def mapped(jobs: Sequence[Job], target: Path, *, overwrite: bool) -> Iterator[list[Job]]:
    """Yield the jobs to run. The page and the GeoJSON beside it appear once they have."""
    if target.suffix.lower() not in {".html", ".geojson"}:
        raise InputError(f"{target}: the map's name must end in .html or .geojson")
    if any(job.tasks and NarrowingLevel.task not in job.tasks for job in jobs):
        raise InputError("--map needs narrowing among --tasks")
    files = [
        target if target.suffix.lower() == suffix else target.with_suffix(suffix)
        for suffix in (".html", ".geojson")
    ]
    check_apart([job.input for job in jobs], files)
    taken = {path.resolve() for job in jobs for path in job.outputs.values()}
    if taken.intersection(path.resolve() for path in files):
        raise InputError("two outputs have the same name")
    with (
        staged(files[0], overwrite=overwrite) as page,
        staged(files[1], overwrite=overwrite) as geojson,
    ):
        # Beside the draft, they are on a disk that a cluster shares, and go when it does.
        paths = [page.with_name(f"{index}.track") for index in range(len(jobs))]
        yield list(map(_tracked, jobs, paths))
        names = _drive_names([job.input for job in jobs])
        tracks = [read_route(p, name) for p, name in zip(paths, names, strict=True) if p.exists()]
        if not (segments := find_segments(tracks)):
            raise InputError(
                "there is nothing to map: it takes a bag with a camera and a NavSatFix topic, "
                "from a vehicle that moves"
            )
        placed = {track.drive for track in tracks if len(track.times)}
        if unmapped := [name for name in names if name not in placed]:
            log.warning(
                "not on the map, for want of a level with a position: %s", ", ".join(unmapped)
            )
        write_map(page, segments, unmapped)
        write_geojson(geojson, segments)
    log.info("mapped %d segments in %s and %s", len(segments), *files)


def _tracked(job: Job, path: Path) -> Job:
    """A job that writes nothing else need run nothing else."""
    tasks = job.tasks if job.outputs or job.json else job.tasks or [NarrowingLevel.task]
    return replace(job, tasks=tasks, outputs={**job.outputs, "track": path})


def _drive_names(inputs: Sequence[Path]) -> list[str]:
    uses = Counter(map(short_name, inputs))
    return [short_name(path) if uses[short_name(path)] == 1 else str(path) for path in inputs]
