"""Score distances on Astyx HiRes2019: with its radar, without it, and with it turned.

    python recipes/vehicles/score_radar.py ASTYX

ASTYX holds camera_front/, radar_6455/, calibration/ and groundtruth_obj3d/. Its frames are stills,
so each is judged as a first frame. The lens is given, and no mounting.
"""

import argparse
import json
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from score_tracks import match, summary

from road_context_ros.api import RoadContext

CASES = {"camera alone": None, "with radar": 0.0, "radar turned by 0.3 rad": 0.3}
UNIT_BOX = np.array(list(product((-0.5, 0.5), repeat=3)))


def read_objects(path: Path, camera: dict, size: tuple[int, int]) -> tuple[list, list[float]]:
    """Each 3D label's box in the image, and the metres to its near side."""
    pose, boxes, depths = np.array(camera["T_to_ref_COS"]), [], []
    for label in json.loads(path.read_text())["objects"]:
        real, *axis = label["orientation_quat"]
        corners = UNIT_BOX * label["dimension3d"]
        corners += 2 * np.cross(axis, np.cross(axis, corners) + real * corners) + label["center3d"]
        pixels = (corners - pose[:3, 3]) @ pose[:3, :3] @ np.transpose(camera["K"])
        if pixels[:, 2].min() > 1:
            pixels = (pixels[:, :2] / pixels[:, 2:]).clip(0, size)
            boxes.append([*pixels.min(axis=0), *pixels.max(axis=0)])
            depths.append(corners[:, 0].min())
    return boxes, depths


def score(astyx: Path, frames: int, turn: float | None) -> str:
    context, metres, shares = RoadContext("vehicles"), [], []
    for name in (f"{frame:06d}" for frame in range(frames)):
        sensors = json.loads((astyx / f"calibration/{name}.json").read_text())["sensors"]
        camera = next(s["calib_data"] for s in sensors if s["sensor_uid"] == "camera_front")
        bgr = cv2.imread(str(astyx / f"camera_front/{name}.jpg"))
        context.finish()
        context.calibrate(bgr.shape[1::-1], camera["K"])
        if turn is not None:
            x, y, _, speed, _ = np.loadtxt(astyx / f"radar_6455/{name}.txt", skiprows=2).T
            places = (x + 1j * y) * np.exp(1j * turn)
            context.radar(0, {"x": places.real, "y": places.imag, "vr": speed})
        (result,) = context.frame(0, bgr)
        boxes, depths = read_objects(
            astyx / f"groundtruth_obj3d/{name}.json", camera, bgr.shape[1::-1]
        )
        for depth, found in zip(depths, match(boxes, result.vehicles), strict=True):
            if found and np.isfinite(found.position.x):
                metres.append(found.position.x - depth)
                shares.append(metres[-1] / depth)
    return f"{summary(shares, '.1%')}; in m, {summary(metres, '.2f')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("astyx", type=Path)
    parser.add_argument("--frames", type=int, default=400)
    arguments = parser.parse_args()
    for case, turn in CASES.items():
        print(f"{case}: {score(arguments.astyx, arguments.frames, turn)}")


if __name__ == "__main__":
    main()
