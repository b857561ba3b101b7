"""Measures the lane and the advised speed on real drives, as docs/evaluation.md gives them.

    python recipes/lane/score_drives.py DATA [PART...]

README.md beside this file says what DATA holds. Each part prints lines of JSON.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise, product
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from road_context_ros.api import Lane, RoadContext, RoadType, Side, process
from road_context_ros.core.types import Array, Json

TRAINED_ON = 1100
"""The model learned from these first frames of the country drive."""
STRETCH = 100
"""Frames of the country drive, 5 s, that are resampled together."""
VEHICLE_WIDTH = 1.8
DRIFT, DRIFT_FROM, DRIFT_FOR = 0.5, 1.0, 3.0
"""Metres a second, from and for so many seconds."""


def lanes_of(video: Path) -> list[Lane]:
    return [result for result in process(video, "lane") if isinstance(result, Lane)]


def onsets(sides: Iterable[Side]) -> int:
    return sum(bool(side) for side, _ in groupby(sides))


def counts(drives: Sequence[Sequence[Lane]]) -> Json:
    lanes = [lane for drive in drives for lane in drive]
    steps = [pair for drive in drives for pair in pairwise(drive)]
    return {
        "clips": len(drives),
        "frames": len(lanes),
        "seconds": round(sum(drive[-1].stamp - drive[0].stamp for drive in drives) / 1e9, 1),
        "valid": round(sum(lane.valid for lane in lanes) / len(lanes), 3),
        "flips": sum(before.valid != after.valid for before, after in steps),
        "warnings": sum(onsets(lane.departure_warning for lane in drive) for drive in drives),
        "lane_changes": sum(onsets(lane.lane_change for lane in drive) for drive in drives),
    }


def town(data: Path) -> Iterator[Json]:
    table = np.genfromtxt(data / "drives/town/clips.csv", None, delimiter=",", names=True)
    for road in sorted(set(table["road"])):
        names = table["path"][table["road"] == road]
        yield {"road": road} | counts([lanes_of(data / "drives/town" / name) for name in names])


def open_road(data: Path) -> Iterator[Json]:
    for pattern in ("highway_*.mp4", "night_*.mp4"):
        videos = sorted((data / "clips").glob(pattern))
        yield {"road": pattern} | counts([lanes_of(video) for video in videos])


def steering(data: Path) -> Iterator[Json]:
    lanes = lanes_of(data / "clips/country_drive.mp4")[TRAINED_ON:]
    wheel = np.loadtxt(data / "clips/country_drive.steering.csv", delimiter=",", skiprows=1)
    pairs = np.column_stack([[lane.steering_angle for lane in lanes], wheel[TRAINED_ON:, 1]])

    def correlation(stretches: Array) -> float:
        valid = stretches[np.isfinite(stretches[..., 0])]
        return round(float(np.corrcoef(valid.T)[0, 1]), 3)

    stretches, random = pairs.reshape(-1, STRETCH, 2), np.random.default_rng(0)
    resampled = [correlation(random.choice(stretches, len(stretches))) for _ in range(1000)]
    yield counts([lanes]) | {
        "correlation": correlation(stretches),
        "interval": np.percentile(resampled, [2.5, 97.5]).round(3).tolist(),
        "halves": [correlation(half) for half in np.array_split(stretches, 2)],
    }


def departures(data: Path) -> Iterator[Json]:
    """Simulated drifts on real roads: moving a camera sideways shears the road's image."""
    videos = sorted([*data.glob("clips/highway_*.mp4"), *data.glob("clips/night_*.mp4")])
    for video in videos:
        times, images = zip(*ten_a_second(video, DRIFT_FROM + DRIFT_FOR), strict=True)
        lanes = follow(times, images)
        paired = [lane for lane in lanes if lane.width > 0]
        if times[-1] < DRIFT_FROM + DRIFT_FOR - 0.2 or not paired:
            continue
        horizon, shear = np.median([perspective(lane) for lane in paired], axis=0)
        half_room = (np.median([lane.width for lane in paired]) - VEHICLE_WIDTH) / 2
        moved = DRIFT * (np.array(times) - DRIFT_FROM).clip(0)
        for side, sign in ((Side.LEFT, 1), (Side.RIGHT, -1)):
            sheared = (
                cv2.warpAffine(
                    image,
                    np.array([[1, slope, -slope * horizon], [0, 1, 0]]),
                    image.shape[1::-1],
                    borderMode=cv2.BORDER_REPLICATE,
                )
                for image, slope in zip(images, sign * shear * moved, strict=True)
            )
            warnings = [lane.departure_warning for lane in follow(times, sheared)]
            over = moved + sign * np.array([lane.offset for lane in lanes]) >= half_room
            warned = side in warnings and over.any()
            notice = times[over.argmax()] - times[warnings.index(side)] if warned else None
            yield {
                "clip": video.stem,
                "side": side.name,
                "crossed": bool(over.any()),
                "warnings": [each.name for each, _ in groupby(warnings) if each],
                "seconds_before_the_line": notice and round(notice, 2),
            }


def ten_a_second(video: Path, seconds: float) -> Iterator[tuple[float, Array]]:
    capture = cv2.VideoCapture(str(video))
    fps = capture.get(cv2.CAP_PROP_FPS)
    for index in range(0, round(seconds * fps), step := round(fps / 10)):
        read = [capture.read() for _ in range(step)]
        if read[0][0]:
            yield index / fps, read[0][1]


def follow(times: Iterable[float], images: Iterable[Array]) -> list[Any]:
    context = RoadContext("lane")
    return [context.frame(time, image)[0] for time, image in zip(times, images, strict=False)]


def perspective(lane: Lane) -> tuple[float, float]:
    """The horizon's row, and the columns that a metre spans for each row below it."""
    left, right = (np.array(edge.pixels)[:8] for edge in (lane.left, lane.right))
    slope, start = np.polyfit(right[:, 1], right[:, 0], 1) - np.polyfit(left[:, 1], left[:, 0], 1)
    return -start / slope, slope / lane.width


def noise(data: Path) -> Iterator[Json]:
    """How far noise of one grey level moves the offset: over frames, and on first frames."""
    context, random = RoadContext("lane"), np.random.default_rng(0)
    spreads: dict[str, list[float]] = {"followed": [], "first frames": []}
    for path in islice(sorted(data.glob("scenes/bdd/*.jpg")), 1, None, 6):
        image = cv2.imread(str(path))
        assert image is not None
        grain = (random.integers(-1, 2, image.shape, np.int8) for _ in range(5))
        copies = [cv2.add(image, each, dtype=cv2.CV_8U) for each in grain]
        for name, period in (("followed", 0.1), ("first frames", 0)):
            lanes: list[Any] = []
            for index, copy in enumerate(copies):
                if not period * index:
                    context.finish()
                lanes += context.frame(period * index, copy)
            spreads[name].append(np.ptp([lane.offset for lane in lanes if lane.valid] or [0]))
    for (name, spread), metres in product(spreads.items(), (0.5, 1.0)):
        moved = sum(each > metres for each in spread)
        yield {"as": name, "images": len(spread), "moved_over_metres": metres, "count": int(moved)}


def advice(data: Path) -> Iterator[Json]:
    for pattern in ("clips/highway_*", "clips/country_*", "clips/night_*", "drives/town/*"):
        results = (r for video in data.glob(f"{pattern}.mp4") for r in process(video, "road_type"))
        said = Counter(
            f"{result.road_type.text} at {3.6 * result.advised_speed:.0f} km/h"
            for result in results
            if isinstance(result, RoadType)
        )
        yield {"road": pattern} | dict(said.most_common())


PARTS = {part.__name__: part for part in (town, open_road, steering, departures, noise, advice)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measures the lane on real drives.")
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default, all")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    for name in arguments.parts or PARTS:
        for line in PARTS[name](arguments.data):
            print(json.dumps({"part": name} | line), flush=True)
