"""Count collision warnings on KITTI's labelled tracks, given as the boxes of a user's detector.

    python recipes/collision/kitti_tracks.py KITTI

KITTI holds label_02/ and calib/ of the tracking benchmark. With no images there is no lane, and the
labels have no odometry, so the road is taken as straight.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from false_warnings import count, report

from road_context_ros.api import CollisionWarning, RoadContext

RATE, CAMERA_HEIGHT = 10, 1.65


def drive(labels: Path, calibration: Path) -> Iterator[CollisionWarning]:
    frames = defaultdict(list)
    for line in labels.read_text().splitlines():
        frame, _, kind, _, occlusion, _, *numbers = line.split()
        if kind not in ("DontCare", "Misc") and int(occlusion) < 2:
            frames[int(frame)].append((kind, [float(side) for side in numbers[:4]]))
    corners = np.max([box for rows in frames.values() for _, box in rows], axis=0)[2:]
    projection = np.array(calibration.read_text().splitlines()[2].split()[1:], float).reshape(3, 4)
    context = RoadContext(
        "collision", {"camera_height": CAMERA_HEIGHT, "vehicles.detector": "topic"}
    )
    context.calibrate(np.maximum(corners + 1, (1224, 370)), projection[:, :3])
    for frame in range(max(frames) + 1):
        kinds, boxes = [kind for kind, _ in frames[frame]], [box for _, box in frames[frame]]
        yield from context.detections(frame / RATE, boxes, np.ones(len(boxes)), kinds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kitti", type=Path)
    kitti = parser.parse_args().kitti
    files = sorted(kitti.glob("label_02/*.txt"))
    report("KITTI", [count(f.name, drive(f, kitti / "calib" / f.name)) for f in files])


if __name__ == "__main__":
    main()
