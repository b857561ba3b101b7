"""The demo's drawn roads and cabins, which `--drawings` adds to the training data."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from road_context_ros.camera.boxes import Boxes
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Activity, ObjectClass
from road_context_ros.core.types import Array
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.scenery.road import Scene, sample_kinds, stage_road
from road_context_ros.scenery.stage import Pose
from road_context_ros.training.augmentation import IGNORED
from road_context_ros.training.samples import TrainingSample, paint, ridges

SIZE = (768, 432)
MAX_OCCLUSION = 0.6


def simulated_samples(count: int) -> Iterator[tuple[Scene, TrainingSample]]:
    for scene in sample_kinds(count):
        random = np.random.default_rng(scene.seed)
        pose = Pose(
            offset=random.normal(0, 0.3 if scene.winter else 0.7),
            heading=random.normal(0, 0.025),
            curvature=random.normal(0, 0.002),
            height=1.4 if scene.winter else random.uniform(1.1, 2.7),
            focal=random.uniform(0.6, 1.0),
            horizon=random.uniform(0.38, 0.56),
        )
        stage = stage_road(scene, 37.3 * scene.seed, SIZE, pose, random.uniform(7, 50))
        yield (
            scene,
            TrainingSample(
                partial(CameraImage.of, stage.pixels),
                SIZE,
                _boxes(np.reshape(stage.cars, (-1, 4))),
                ridges(paint(stage.lines, SIZE)),
                np.array([SIZE[0] / 2 + stage.focal * pose.heading, stage.horizon]),
            ),
        )


def simulated_cabins(count: int) -> Iterator[TrainingSample]:
    """Without them, any drawing would pass for a road."""
    activities = Activity.texts()
    for index in range(count):
        image = CameraImage.of(
            render_cabin(activities[index % len(activities)], index, seed=1000 + index)
        )
        yield TrainingSample(partial(CameraImage.of, image.bgr), image.size)


def _boxes(cars: Array) -> Boxes:
    """Cars that later ones hide are ignored."""
    low, high = (
        np.maximum(cars[:, None, :2], cars[:, :2]),
        np.minimum(cars[:, None, 2:], cars[:, 2:]),
    )
    covered = np.triu((high - low).clip(0).prod(axis=2), 1).max(axis=1, initial=0)
    hidden = covered > MAX_OCCLUSION * (cars[:, 2:] - cars[:, :2]).prod(axis=1)
    return Boxes(cars, np.where(hidden, IGNORED, 0.99), np.full(len(cars), ObjectClass.CAR))
