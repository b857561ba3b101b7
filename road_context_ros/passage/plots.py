"""A timeline of each error: the sensors, the truth and what was detected."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from road_context_ros.core.atomic import staged
from road_context_ros.core.errors import error_context
from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.core.signal_frames import OCCUPIED
from road_context_ros.core.stamps import SECOND, seconds
from road_context_ros.core.types import Array
from road_context_ros.passage.intervals import Intervals, find_intervals
from road_context_ros.passage.logs import LabelledLog
from road_context_ros.passage.quality import match_passages

WIDTH, LEFT, RIGHT, TOP, ROW = 960, 120, 920, 48, 30
MARGIN = 2 * SECOND
INK, TRACK, SENSOR = (50, 45, 40), (242, 240, 238), (190, 140, 80)
COLOURS = {"true": (90, 160, 60), "detected": (50, 110, 230)}


def plot_errors(logs: Sequence[LabelledLog], detected: Sequence[Intervals], folder: Path) -> None:
    with staged(folder, overwrite=False) as draft, error_context(folder):
        draft.mkdir()
        number = 0
        for log, found in zip(logs, detected, strict=True):
            tracks = {**_sensor_tracks(log), "true": log.passages, "detected": found}
            matching = match_passages(log.passages, found)
            for (start, end), outcome in zip(matching.spans, matching.outcomes, strict=True):
                if outcome != "correct":
                    number += 1
                    title = f"{log.name}: {outcome}, at {seconds(start):.2f} s"
                    png = cv2.imencode(".png", _draw(title, tracks, start, end))[1]
                    (draft / f"{number:04d}_{outcome}_{log.name}.png").write_bytes(png.tobytes())


def _sensor_tracks(log: LabelledLog) -> dict[str, Intervals]:
    stamps = np.array([sample.time for sample in (*log.samples, log.samples[-1])], np.int64)
    return {
        sensor: stamps[find_intervals(states == OCCUPIED)]
        for sensor, states in zip(GATE_SENSORS, np.array(log.states).T, strict=True)
        if states.any()
    }


def _draw(title: str, tracks: dict[str, Intervals], start: int, end: int) -> Array:
    bottom = TOP + ROW * len(tracks)
    canvas = np.full((bottom + 32, WIDTH, 3), 255, np.uint8)
    shown = (-MARGIN, end - start + MARGIN)

    def write(text: str, x: int, y: int) -> None:
        cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, INK, 1, cv2.LINE_AA)

    write(title, LEFT, 28)
    for top, (name, spans) in zip(range(TOP, bottom, ROW), tracks.items(), strict=True):
        write(name, 12, top + 16)
        canvas[top : top + ROW - 8, LEFT:RIGHT] = TRACK
        for left, right in np.interp(spans - start, shown, (LEFT, RIGHT)).round().astype(int):
            canvas[top : top + ROW - 8, left:right] = COLOURS.get(name, SENSOR)
    for tick in range(-MARGIN, shown[1], SECOND * (1 + shown[1] // (10 * SECOND))):
        x = round(np.interp(tick, shown, (LEFT, RIGHT)))
        canvas[bottom - 6 : bottom, x] = INK
        write(f"{seconds(tick):+.0f} s", x - 16, bottom + 18)
    return canvas
