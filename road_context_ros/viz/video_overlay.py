"""An annotated video of a recording."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import DriverState, Result
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.core.streams import CABIN, FRONT, GATE_CAMERA, Stream
from road_context_ros.io.videos import video_writer
from road_context_ros.viz.dashboard import Dashboard

CAMERA_STOPPED = SECOND // 2
"""After this long without a picture, results are drawn over the last one."""


@contextmanager
def film(
    path: Path, streams: Sequence[Stream], *, cabin: bool, activation: bool = False
) -> Iterator[Callable[[Stamp, Sample | None, Sequence[Result]], None]]:
    """Take each step of a replay. Cabin pictures are personal, and show only with `cabin`."""
    cameras = (FRONT, GATE_CAMERA, CABIN) if cabin else (FRONT, GATE_CAMERA)
    main = next((stream for stream in cameras if stream in streams), None)
    dashboard = Dashboard()
    last_picture: Stamp | None = None
    with video_writer(path) as write:

        def take(clock: Stamp, sample: Sample | None, results: Sequence[Result]) -> None:
            nonlocal last_picture
            dashboard.take(sample, results)
            if activation and isinstance(state := dashboard.results.get("driver"), DriverState):
                dashboard.activation = state.activation
            new_picture = sample is not None and sample.stream is main
            if new_picture:
                last_picture = clock
            stopped = last_picture is not None and clock - last_picture > CAMERA_STOPPED
            if main is None or new_picture or (stopped and results):
                try:
                    canvas = dashboard.whole(main, cabin=cabin)
                except InputError:
                    return  # A damaged frame that no task looked at.
                write(clock, canvas)

        yield take
