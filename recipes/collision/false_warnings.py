"""Count collision warnings on real drives in which nothing is hit.

    python recipes/collision/false_warnings.py DATA

DATA holds drives/town/*.mp4, drives/kitti_0005.mp4 and clips/*.mp4. Nothing is calibrated, and
there is no odometry or radar.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from road_context_ros.api import CollisionWarning, process

SETS = {
    "town": ("drives/town/*.mp4",),
    "country": ("clips/country_drive.mp4",),
    "others": (
        "drives/kitti_0005.mp4",
        "clips/highway_*.mp4",
        "clips/city_*.mp4",
        "clips/night_*.mp4",
    ),
}


def count(name: str, results: Iterable[CollisionWarning]) -> tuple[int, float]:
    """Print each warning as it begins. Gives their number, and the seconds driven."""
    warnings, level, time = 0, 0, 0.0
    for result in results:
        time = result.stamp / 1e9
        if result.level and not level:
            warnings += 1
            print(f"  {name} {time:.1f} s: {result.object_class.text} at {result.distance:.0f} m")
        level = result.level
    return warnings, time


def report(name: str, counts: list[tuple[int, float]]) -> None:
    warnings, duration = map(sum, zip(*counts, strict=True))
    print(f"{name}: {warnings} in {duration:.0f} s, {3600 * warnings / duration:.0f} an hour")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for name, patterns in SETS.items():
        videos = sorted(path for pattern in patterns for path in data.glob(pattern))
        report(name, [count(video.name, process(video, "collision")) for video in videos])


if __name__ == "__main__":
    main()
