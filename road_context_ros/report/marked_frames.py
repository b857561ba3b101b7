"""The frames on which boxes or lane edges went worst, with what went wrong drawn in."""

import heapq
import logging
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from road_context_ros.core.atomic import staged
from road_context_ros.core.errors import error_context
from road_context_ros.core.image import resize
from road_context_ros.core.notices import listed
from road_context_ros.core.types import Array
from road_context_ros.evaluation.detection import MatchOutcome, ScoredFrame
from road_context_ros.io.camera_frames import to_jpeg
from road_context_ros.report.privacy import WITHHELD, MayShow

log = logging.getLogger(__name__)

# RGB. Orange and blue stay apart for eyes that confuse red and green.
COLOURS = {
    MatchOutcome.TRUE_POSITIVE: (90, 230, 150),
    MatchOutcome.FALSE_POSITIVE: (255, 110, 50),
    MatchOutcome.FALSE_NEGATIVE: (80, 160, 255),
    MatchOutcome.IGNORED: (170, 170, 170),
}
MAX_PLOTS, PLOT_SIDE = 100, 1280


def faults(frame: ScoredFrame) -> int:
    return frame.count(MatchOutcome.FALSE_NEGATIVE) + frame.count(MatchOutcome.FALSE_POSITIVE)


def worst_frames(frames: Sequence[ScoredFrame], most: int) -> list[ScoredFrame]:
    return heapq.nlargest(most, filter(faults, frames), faults)


def draw_marks(frame: ScoredFrame, side: int) -> Array:
    """The BGR image, with its longer side `side` pixels long."""
    image = frame.image()
    scale = side / max(image.size)
    width, height = (max(round(length * scale), 1) for length in image.size)
    canvas = resize(image.bgr, (width, height))
    for pixels, outcome in frame.outlines:
        line = (pixels * scale).round().astype(np.int32)
        thickness = 1 if outcome is MatchOutcome.IGNORED else 2
        cv2.polylines(canvas, [line], False, COLOURS[outcome][::-1], thickness, cv2.LINE_AA)
    return canvas


def plot_worst(frames: Sequence[ScoredFrame], folder: Path, may_show: MayShow) -> None:
    withheld = []
    with staged(folder, overwrite=False) as draft, error_context(folder):
        draft.mkdir()
        for rank, frame in enumerate(worst_frames(frames, MAX_PLOTS), 1):
            if not may_show(frame.image()):
                withheld.append(Path(frame.name).name)
                continue
            canvas = cv2.copyMakeBorder(draw_marks(frame, PLOT_SIDE), 0, 30, 0, 0, 0)
            for place, (outcome, colour) in enumerate(COLOURS.items()):
                if count := frame.count(outcome):
                    words, at = f"{count} {outcome.value}", (10 + 130 * place, len(canvas) - 9)
                    font = cv2.FONT_HERSHEY_SIMPLEX
                    cv2.putText(canvas, words, at, font, 0.6, colour[::-1], 1, cv2.LINE_AA)
            (draft / f"{rank:03d}_{Path(frame.name).stem[:60]}.jpg").write_bytes(to_jpeg(canvas))
    if withheld:
        log.warning("%s: leaves out %s: each is %s", folder, listed(withheld), WITHHELD)
