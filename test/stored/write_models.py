"""Wrote models/, with the `train` of commit e88ad8d on a little simulated data.

Users have folders like these, so they and their outputs are never written again. A network that is
byte for byte one that ships is left out, and the test finds it by its hash.
"""

# The imports are those of that commit, where alone this runs, with the write_inputs.py that was
# first committed beside this file.
import io
import json
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from road_context_ros.core.model import SHIPPED
from road_context_ros.driver.simulation import render_cabin
from write_inputs import INPUTS, save_scan

from road_context_ros.cli.main import main
from road_context_ros.core.results import Level, Road
from road_context_ros.passage.logs import Site, simulate_log
from road_context_ros.scenery.radar import simulate_scan
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose
from road_context_ros.vehicles.paper import training

MODELS = Path(__file__).with_name("models")
# Each folder is `<task>.<method>`. These are its inputs, and more options for `train`.
RECIPES = {
    "lane.linear-parabolic": ["road_*"],
    "lane.birds-eye": ["road_*"],
    "vehicles.hog-svm": ["*road*"],
    "vehicles.hog-svm-grey": ["*road*"],
    "vehicles.feed-forward": ["*road*", "--epochs", "40"],
    "road_type.svm-radar": ["scan_*"],
    "road_type.svm-combined": ["*road*"],
    "road_type.adapted": ["*road*"],
    "narrowing.cca-svm": ["*road*"],
    "narrowing.adapted": ["*road*"],
    "driver.svc-pca": ["cabin_*"],
    "passage.voting": ["log_*"],
    "passage.logistic-window": ["log_*"],
    "passage.final-input-filter": ["log_*"],
    "vehicles.adapted": ["*road*", "--epochs", "4"],
    "lane.adapted": ["road_[!h]*", "--epochs", "4"],  # Its fit of the highway flips with rounding.
    "passage.adapted": ["log_*", "--minutes", "0.2"],
}


def write_table(name, header, rows):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def save_road(name, scene, index):
    pose = Pose(offset=0.3 * (index % 3 - 1), curvature=0.001 * (index % 5 - 2))
    stage = stage_road(scene, 17.0 * index, (640, 360), pose, 6 + index % 12)
    cv2.imwrite(name, stage.pixels)
    return stage


def write_data():
    kinds, random = (Road.HIGHWAY, Road.MAJOR, Road.CITY), np.random.default_rng(0)
    roads, snow, cabins = [], [], []
    for index in range(12):
        group, kind = index // 3, kinds[index % 3]
        save_road(f"r{index}.jpg", Scene(kind, seed=group), index)
        save_scan(Path(f"r{index}.csv"), simulate_scan(kind, random, ideal=True))
        roads.append((f"r{index}.jpg", f"r{index}.csv", kind.text, group))
        level = (Level.LEVEL_1, Level.LEVEL_2, Level.LEVEL_3)[index % 3]
        save_road(
            f"n{index}.jpg", Scene(Road.CITY if group % 2 else Road.MAJOR, level, group), index
        )
        snow.append((f"n{index}.jpg", level.text, group))
    for index in range(9):
        activity = ("safe", "texting_right", "phone_left")[index % 3]
        cv2.imwrite(f"c{index}.jpg", render_cabin(activity, index, index // 3))
        cabins.append((f"c{index}.jpg", activity, index // 3))
    write_table("road_type.csv", "path,radar,label,group", roads)
    write_table("narrowing.csv", "path,label,group", snow)
    write_table("driver.csv", "path,label,group", cabins)

    frames, boxes, lanes = [], [], []
    for index in range(45):
        name = f"f{index}.jpg"
        stage = save_road(name, Scene(kinds[index % 3], seed=index % 5), index)
        frames.append((name, index % 5))
        inside = np.clip(stage.cars, 0, (640, 360) * 2)
        boxes += [(name, *box, "car") for box in inside if (box[2:] - box[:2] > 4).all()]
        lanes.append(json.dumps({"path": name, "lanes": [line.tolist() for line in stage.lines]}))
    write_table("vehicles.csv", "path,group", frames)
    write_table("lane.csv", "path,group", frames[:20])
    write_table("boxes.csv", "path,x0,y0,x1,y1,class", boxes)
    Path("lanes.jsonl").write_text("\n".join(lanes))

    for seed in range(20):
        simulate_log(40, 100 + seed, site=Site(noise=(2, 2, 2, 2))).save(Path(f"p{seed}.csv"))
    write_table("passage.csv", "path,group", [(f"p{seed}.csv", seed) for seed in range(20)])


def run(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        assert main([str(argument) for argument in arguments]) == 0
    return printed.getvalue()


def write_model(name, pattern, *options):
    (task, method), folder = name.split("."), MODELS / name
    options += () if method == "adapted" else ("--method", method)
    run("train", task, f"{task}.csv", "--out", folder, "--terms", "simulated", *options)
    with chdir(INPUTS):
        lines = run("predict", task, *sorted(Path().glob(pattern)), "--model", folder)
    (MODELS / f"{name}.jsonl").write_text(lines)
    shipped = {path.read_bytes() for path in SHIPPED.rglob("*.onnx")}
    for path in folder.glob("*.onnx"):
        if path.read_bytes() in shipped:
            path.unlink()


if __name__ == "__main__":
    training.HIDDEN = (3, 8)  # The usual first layer takes 3 MB. Its input is the same.
    with TemporaryDirectory() as scratch, chdir(scratch):
        write_data()
        for name in sys.argv[1:] or RECIPES:
            write_model(name, *RECIPES[name])
