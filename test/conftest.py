import json
import math
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import cv2
import pytest
from hypothesis import settings

from road_context_ros.cli.main import main
from road_context_ros.core.results import (
    Lane,
    LaneEdge,
    Level,
    ObjectClass,
    Point,
    Road,
    Vehicle,
    Vehicles,
)
from road_context_ros.core.status import Status
from road_context_ros.demo.simulated import write_simulated_drive
from road_context_ros.io.videos import video_writer
from road_context_ros.scenery.road import Scene, render_road, stage_road
from road_context_ros.scenery.stage import Pose

# A robot has only what running needs. Under scripts/test, nothing is skipped for this.
HAS_TRAINING = find_spec("torch") is not None
collect_ignore_glob = [] if HAS_TRAINING else ["training/*", "*/train/*"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Made:
    """Results made by hand, as a level camera 1.4 m up would give them on a 960x540 image."""

    @staticmethod
    def pixel(x, y, z=0.0):
        return Point(480 - 768 * y / x, 280 + 768 * (1.4 - z) / x)

    def car(self, x, y=0.0, closing=0.0, number=1, kind=ObjectClass.CAR):
        return Vehicle(
            track_id=number,
            object_class=kind,
            score=0.75,
            box=(*self.pixel(x, y + 0.9, 1.5)[:2], *self.pixel(x, y - 0.9)[:2]),
            position=Point(x, y),
            width=1.75,
            height=1.5,
            closing_speed=closing,
            time_to_collision=x / closing if closing > 0 else math.inf,
        )

    def traffic(self, *vehicles, time=0.0, **more):
        return Vehicles(**self._common(time) | more, vehicles=vehicles)

    def lane(self, time=0.0, **more):
        def line(y):
            points = tuple(Point(x, y) for x in (4.0, 8.0, 16.0, 40.0))
            return points, tuple(self.pixel(x, y) for x, y, _ in points)

        (left, right), path = map(line, (1.75, -1.75)), line(0.0)
        numbers = dict.fromkeys(("offset", "heading", "curvature", "steering_angle"), 0.0)
        return Lane(
            **self._common(time) | numbers | more,
            valid=True,
            width=3.5,
            left=LaneEdge(confidence=0.5, points=left[0], pixels=left[1]),
            right=LaneEdge(confidence=1.0, points=right[0], pixels=right[1]),
            path=path[0],
            path_pixels=path[1],
        )

    @staticmethod
    def _common(time):
        size = {"image_width": 960, "image_height": 540}
        return {"stamp": round(time * 1e9), "frame_id": "base_link", "status": Status.OK, **size}


@pytest.fixture(scope="session")
def made():
    return Made()


@pytest.fixture(scope="session")
def leaves():
    """Flattens nested JSON, which `pytest.approx` cannot compare, to its values by path."""

    def flatten(tree, path=""):
        if not isinstance(tree, dict | list):
            return {path: tree}
        branches = tree.items() if isinstance(tree, dict) else enumerate(tree)
        return {k: v for key, item in branches for k, v in flatten(item, f"{path}/{key}").items()}

    return flatten


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, caplog):
    """Runs `road-context` in this process."""

    def run(*arguments):
        capsys.readouterr()
        caplog.clear()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        if "has no module" in err and not HAS_TRAINING:
            pytest.skip(err.strip())
        return Outcome(code, out, err + "".join(f"{line}\n" for line in caplog.messages))

    return run


@pytest.fixture(scope="session")
def road():
    """Gives a simulated front image."""

    @cache
    def image(kind=Road.HIGHWAY, travelled=0.0, snow=Level.LEVEL_1, seed=0):
        return render_road(Scene(kind, snow, seed), travelled, (640, 360))

    return image


@pytest.fixture(scope="session")
def drive_bag(tmp_path_factory):
    """The demo's story, at a rate that a busy computer can follow."""
    path = tmp_path_factory.mktemp("bags") / "drive"
    write_simulated_drive(path, fps=5)
    return path


@pytest.fixture(scope="session")
def highway_video(tmp_path_factory, road):
    """Two seconds at 10 Hz."""
    path = tmp_path_factory.mktemp("videos") / "highway.mp4"
    with video_writer(path) as write:
        for index in range(20):
            write(index * 10**8, road(Road.HIGHWAY, 2.0 * index))
    return path


@pytest.fixture
def class_folders(tmp_path, road):
    """Writes <label>/<drive>/<frame>.jpg for a mapping of labels to scenes."""

    def write(scenes, drives=3, frames=4):
        for label, (kind, snow) in scenes.items():
            for drive in range(drives):
                folder = tmp_path / "labelled" / label / f"drive{drive}"
                folder.mkdir(parents=True)
                for frame in range(frames):
                    cv2.imwrite(str(folder / f"{frame}.jpg"), road(kind, 31.0 * frame, snow, drive))
        return tmp_path / "labelled"

    return write


@pytest.fixture(scope="session")
def labelled_roads(tmp_path_factory):
    """A manifest of simulated frames from five drives, with their boxes and lanes."""
    folder = tmp_path_factory.mktemp("roads")
    frames, boxes, lanes = ["path,group"], ["path,x0,y0,x1,y1,class"], []
    for index in range(15):
        name, drive = f"{index}.png", index % 5
        pose = Pose(offset=0.2 * (index % 3 - 1), curvature=0.001 * (drive - 2))
        stage = stage_road(
            Scene(Road.HIGHWAY, seed=drive), 17.0 * index, (640, 360), pose, 8 + index
        )
        cv2.imwrite(str(folder / name), stage.pixels)
        frames.append(f"{name},{drive}")
        boxes += [f"{name},{','.join(map(str, box))},car" for box in stage.cars]
        lanes.append(json.dumps({"path": name, "lanes": [line.tolist() for line in stage.lines]}))
    for name, lines in (("frames.csv", frames), ("boxes.csv", boxes), ("lanes.jsonl", lanes)):
        (folder / name).write_text("\n".join(lines))
    return folder / "frames.csv"


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def interrupted_at(monkeypatch):
    """Within it, training is stopped as by Ctrl-C, before the given step of the given stage."""
    from road_context_ros.training import loop

    @contextmanager
    def interrupt(index, stage=1):
        make, reached = loop.Step, []

        def step(number, *others):
            reached.append(number)
            if reached.count(index) == stage:
                raise KeyboardInterrupt
            return make(number, *others)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
            patch.setattr(loop, "Step", step)
            yield
        assert reached.count(index) == stage

    return interrupt
