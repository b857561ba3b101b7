"""Boxes around drivers, to train the body detector on."""

import numpy as np
from tqdm import tqdm

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import resize
from road_context_ros.core.types import Array
from road_context_ros.driver.train.dataset import CabinDataset
from road_context_ros.io.tables import read_rows
from road_context_ros.training.teachers.detr import DetrTeacher

MAX_TEACHER_IMAGES, TEACHER_SIZE = 160, (320, 240)
CORNERS = ("x0", "y0", "x1", "y1")


def body_boxes(dataset: CabinDataset) -> dict[int, Array]:
    """Corners from 0 to 1 by image: from boxes.csv beside the manifest, or model-labelled."""
    table = dataset.request.manifest.with_name("boxes.csv")
    if not table.exists():
        return _from_teacher(dataset)
    indices = {example.path: index for index, example in enumerate(dataset.examples)}
    boxes = {}
    for row in read_rows(table, {"path", *CORNERS}.issubset, "path, x0, y0, x1 and y1"):
        if (index := indices.get(table.parent / row.cells["path"])) is not None:
            height, width = dataset.examples[index].image().bgr.shape[:2]
            boxes[index] = np.divide([row.number(c) for c in CORNERS], (width, height) * 2)
    if not boxes:
        raise InputError(f"{table}: has no box for any of the training pictures")
    return boxes


def _from_teacher(dataset: CabinDataset) -> dict[int, Array]:
    """The driver is the largest person; a passenger's legs may show too."""
    teacher = DetrTeacher(dataset.trainer.device)
    rows = dataset.random.permutation(len(dataset.images))[:MAX_TEACHER_IMAGES].tolist()
    return {
        row: teacher.largest_person(resize(dataset.images[row], TEACHER_SIZE))
        for row in tqdm(rows, "finding drivers", leave=False, delay=1)
    }
