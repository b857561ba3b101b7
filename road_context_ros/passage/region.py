"""Proposes a gate camera's region, from where things move in front of a fixed camera."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product, takewhile
from typing import NamedTuple

import numpy as np

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND, Stamp, seconds
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array
from road_context_ros.passage.camera import HIDDEN_SHARE, Region, foreground
from road_context_ros.passage.estimator import OFFLINE_BATCH, PassageEstimator
from road_context_ros.passage.intervals import close_gaps, drop_blips, find_intervals
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings

CELLS = 50
"""Across and down, so that a region's edges are round numbers."""
SIDES = (6, 9, 13)
PERIOD = SECOND // 16
MAX_FRAMES = 1000
MAX_TRIED = 6
FIRST_LOOK = 80
SURE_SHARE = 1.4 * HIDDEN_SHARE
FAINT_SHARE = 0.6 * HIDDEN_SHARE
MIN_GAP, MIN_STAY = 0.5, 0.2
"""Seconds."""
MAX_MOVING = 0.06
"""The share of a fixed camera's image that differs from the background, when little is in it."""


class Proposal(NamedTuple):
    """A value for `camera_region`, and how many vehicles it counts."""

    region: str
    vehicles: int
    duration: float
    """Seconds that were looked at."""


def propose_region(frames: Callable[[], Iterable[Frame]], model: PassageModel) -> Proposal | None:
    """The box that most things plainly cross. None if the camera moves, or nothing else does."""
    thumbnails = _thumbnails(frames())
    first = list(islice(thumbnails, FIRST_LOOK))
    if len(first) < 10 or _moving([image for _, image in first], still_share=0.05) is None:
        return None
    stamps, images = zip(*first, *islice(thumbnails, MAX_FRAMES - FIRST_LOOK), strict=True)
    if (moving := _moving(images, still_share=0.2)) is None:
        return None
    duration = seconds(stamps[-1] - stamps[0])
    if not (best := heapq.nlargest(MAX_TRIED, _boxes(moving, len(images) / duration))):
        return None
    # The real sensors have the last word, since they may split or join what the masks do not.
    regions = [",".join(map(str, region)) for *_, region in best]
    counts = _count(takewhile(lambda frame: frame.time <= stamps[-1], frames()), model, regions)
    at = max(range(len(best)), key=lambda at: best[at][1] - 1.5 * abs(counts[at] - best[at][1]))
    return Proposal(regions[at], counts[at], duration) if counts[at] else None


def _thumbnails(frames: Iterable[Frame]) -> Iterator[tuple[Stamp, Array]]:
    due = 0
    for frame in frames:
        if frame.time >= due and image_fault(frame.image) not in (Status.DARK, Status.OVEREXPOSED):
            due = frame.time + PERIOD
            yield frame.time, frame.image.resized((CELLS, CELLS))


def _moving(images: Sequence[Array], still_share: float) -> Array | None:
    """Masks against the median image, if at least `still_share` of them are nearly empty."""
    background = np.median(images, axis=0).astype(np.float32)
    moving = np.array(
        [foreground(i, background * np.median((i + 1.0) / (background + 1))) for i in images]
    )
    return moving if np.quantile(moving.mean(axis=(1, 2)), still_share) <= MAX_MOVING else None


def _count(frames: Iterable[Frame], model: PassageModel, regions: Sequence[str]) -> list[int]:
    settings = [PassageSettings(camera_region=region) for region in regions]
    estimators = [PassageEstimator(model, each, batch=OFFLINE_BATCH) for each in settings]
    counts = np.zeros(len(regions), int)
    for frame in frames:
        counts += [len(estimator.step(frame)) for estimator in estimators]
    return [int(n) + len(last.finish()) for n, last in zip(counts, estimators, strict=True)]


def _boxes(moving: Array, rate: float) -> Iterator[tuple[float, int, Region]]:
    """Each box that something crosses, after its score and the number of crossings."""
    # An integral image for each frame gives any box's share in four look-ups.
    sums = np.pad(moving.cumsum(1, np.int16).cumsum(2, np.int16), ((0, 0), (1, 0), (1, 0)))
    for width, height in product(SIDES, SIDES):
        for x, y in product(range(1, CELLS - width, 2), range(1, CELLS - height, 2)):
            right, bottom = x + width, y + height
            inside = sums[:, bottom, right] - sums[:, y, right] - sums[:, bottom, x] + sums[:, y, x]
            crossings, score = _score(inside / (width * height), rate)
            if crossings:
                # Of boxes that count alike, a large and central one suits the next vehicle best.
                off_centre = math.hypot(x + right - CELLS, y + bottom - CELLS) / CELLS
                score += width * height / CELLS**2 - 0.2 * off_centre
                yield score, crossings, (x / CELLS, y / CELLS, right / CELLS, bottom / CELLS)


def _score(shares: Array, rate: float) -> tuple[int, float]:
    """How many things plainly cross a box, and that less what grazes it or flickers in it."""
    if shares.max() < SURE_SHARE or (shares > FAINT_SHARE).mean() > 0.5:
        return 0, 0.0
    visits = close_gaps(find_intervals(shares > FAINT_SHARE), round(MIN_GAP * rate))
    lasting = drop_blips(visits, round(MIN_STAY * rate) - 1)
    peaks = np.array([shares[start:stop].max() for start, stop in lasting])
    if not len(sure := peaks[peaks > SURE_SHARE]):
        return 0, 0.0
    hidden = len(find_intervals(shares > HIDDEN_SHARE))
    doubtful = max(len(visits), hidden) - len(sure)
    return len(sure), len(sure) - 0.5 * doubtful + 0.3 * float(sure.min())
