"""Score ids, distances and closing speeds on real drives.

    python recipes/vehicles/score_tracks.py DATA

DATA holds drives/town (JAAD clips, with people.csv) and drives/kitti_0005.*.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from road_context_ros.api import RoadContext, Vehicle, process
from road_context_ros.camera.boxes import box_iou

MIN_IOU = 0.5
MIN_PERSON_HEIGHT, MIN_PERSON_FRAMES = 60, 10
KITTI_MATRIX = [[721.5377, 0, 609.5593], [0, 721.5377, 172.854], [0, 0, 1]]
KITTI_RATE, KITTI_HEIGHT, MIN_DEPTH, MIN_AGE = 10, 1.65, 2.0, 0.49


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def corners(row: dict[str, str]) -> list[float]:
    return [float(row[side]) for side in ("x0", "y0", "x1", "y1")]


def match(boxes: list[list[float]], vehicles: tuple[Vehicle, ...]) -> list[Vehicle | None]:
    """For each true box, the vehicle with which it is mutually the best overlap."""
    if not (boxes and vehicles):
        return [None] * len(boxes)
    iou = box_iou(np.array(boxes), np.array([vehicle.box for vehicle in vehicles]))
    return [
        vehicles[best] if iou[row, best] >= MIN_IOU and iou[:, best].argmax() == row else None
        for row, best in enumerate(iou.argmax(axis=1))
    ]


def summary(errors: list[float], style: str) -> str:
    median, worst = np.percentile(np.abs(errors), (50, 90))
    return f"median {median:{style}}, worst tenth {worst:{style}} ({len(errors)} boxes)"


def score_town(folder: Path) -> None:
    labels, ids, too_fast = defaultdict(list), defaultdict(list), 0
    for row in read_rows(folder / "people.csv"):
        labels[row["path"], int(row["frame"])].append(row)
    for video in sorted(folder.glob("*.mp4")):
        for frame, result in enumerate(process(video, "vehicles")):
            too_fast += sum(abs(vehicle.closing_speed) > 40 for vehicle in result.vehicles)
            people = tuple(v for v in result.vehicles if v.label.text == "person")
            rows = labels[video.name, frame]
            for row, found in zip(rows, match(list(map(corners, rows)), people), strict=True):
                _, top, _, bottom = corners(row)
                if bottom - top >= MIN_PERSON_HEIGHT and row["occluded"] == "0":
                    ids[video.name, row["person"]].append(found.track_id if found else 0)
    tracks = [np.array(seen) for seen in ids.values() if len(seen) >= MIN_PERSON_FRAMES]
    changes = np.mean([np.count_nonzero(np.diff(seen[seen > 0])) for seen in tracks])
    print(f"town, {len(tracks)} pedestrians: {changes:.2f} changes of id each")
    print(f"  found in {np.mean(np.concatenate(tracks) > 0):.1%} of their frames")
    print(f"  speeds over 40 m/s: {too_fast}")


def score_kitti(stem: Path, *, odometry: bool) -> None:
    labels = read_rows(stem.with_suffix(".objects.csv"))
    depths = {(int(row["frame"]), row["track"]): float(row["near_x"]) for row in labels}
    context = RoadContext("vehicles", {"camera_height": KITTI_HEIGHT})
    video = cv2.VideoCapture(str(stem.with_suffix(".mp4")))
    along, relative, across, speeds = [], [], [], []
    for frame, motion in enumerate(read_rows(stem.with_suffix(".motion.csv"))):
        time, bgr = frame / KITTI_RATE, video.read()[1]
        context.calibrate(bgr.shape[1::-1], KITTI_MATRIX)
        if odometry:
            context.speed(time, float(motion["speed"]), float(motion["yaw_rate"]))
        (result,) = context.frame(time, bgr)
        rows = [row for row in labels if int(row["frame"]) == frame]
        for row, found in zip(rows, match(list(map(corners, rows)), result.vehicles), strict=True):
            if found and (depth := float(row["near_x"])) > MIN_DEPTH:
                along.append(found.position.x - depth)
                relative.append(along[-1] / depth)
                across.append(found.position.y - float(row["y"]))
                before, after = (depths.get((frame + step, row["track"])) for step in (-2, 2))
                if before and after and found.age >= MIN_AGE:
                    speeds.append(found.closing_speed - (before - after) * KITTI_RATE / 4)
    given = [error for error in speeds if np.isfinite(error)]
    print(f"KITTI, {'with odometry' if odometry else 'camera alone'}")
    print(f"  distance: {summary(relative, '.1%')}; in m, {summary(along, '.2f')}")
    print(f"  across, in m: {summary(across, '.2f')}")
    print(f"  closing speed, given for {len(given) / len(speeds):.0%}: {summary(given, '.2f')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    drives = parser.parse_args().data / "drives"
    for odometry in (False, True):
        score_kitti(drives / "kitti_0005", odometry=odometry)
    score_town(drives / "town")


if __name__ == "__main__":
    main()
