"""What a map needs of a drive, in a small file that a job on any machine can hand back."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from road_context_ros.core.geodesy import is_position
from road_context_ros.core.results import NarrowingLevel, Result
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.types import Array


class Route(NamedTuple):
    """The arrays have a row for each result that has a level and a position."""

    drive: str
    times: Array
    levels: Array
    widths: Array
    degrees: Array


@contextmanager
def route_writer(path: Path) -> Iterator[Callable[[Stamp, Sample | None, Sequence[Result]], None]]:
    values = array("d")

    def take(clock: Stamp, _: Sample | None, results: Sequence[Result]) -> None:
        for result in results:
            if isinstance(result, NarrowingLevel) and result.level:
                place = result.latitude, result.longitude
                if is_position(*place):
                    # The recorder's clock orders drives; a camera's may start anew each day.
                    values.extend([seconds(clock), result.level, result.free_width, *place])

    yield take
    path.write_bytes(values)


def read_route(path: Path, drive: str) -> Route:
    rows = np.fromfile(path).reshape(-1, 5)
    return Route(drive, rows[:, 0], rows[:, 1].astype(int), rows[:, 2], rows[:, 3:])
