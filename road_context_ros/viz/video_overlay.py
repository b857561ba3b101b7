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
"""After this long without an image, results are drawn over the last one."""


@contextmanager
def film(
    path: Path, streams: Sequence[Stream], *, cabin: bool, activation: bool = False
) -> Iterator[Callable[[Stamp, Sample | None, Sequence[Result]], None]]:
    """Take each step of a replay. Cabin images are personal, and show only with `cabin`."""
    cameras = (FRONT, GATE_CAMERA, CABIN) if cabin else (FRONT, GATE_CAMERA)
    main = next((stream for stream in cameras if stream in streams), None)
    dashboard = Dashboard()
    last_image: Stamp | None = None
    with video_writer(path) as write:

        def take(clock: Stamp, sample: Sample | None, results: Sequence[Result]) -> None:
            nonlocal last_image
            dashboard.take(sample, results)
            if activation and isinstance(state := dashboard.results.get("driver"), DriverState):
                dashboard.activation = state.activation
            new_image = sample is not None and sample.stream is main
            if new_image:
                last_image = clock
            stopped = last_image is not None and clock - last_image > CAMERA_STOPPED
            if main is None or new_image or (stopped and results):
                try:
                    canvas = dashboard.whole(main, cabin=cabin)
                except InputError:
                    return  # A damaged frame that no task looked at.
                write(clock, canvas)

        yield take
