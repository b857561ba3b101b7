"""Boxes around drivers, to train the body detector on."""

import numpy as np
import torch
from tqdm import tqdm

from road_context_ros.core.errors import InputError
from road_context_ros.core.types import Array
from road_context_ros.driver.train.dataset import CabinDataset, stacked
from road_context_ros.io.tables import read_rows
from road_context_ros.training.export import FromImage

TEACHER = "facebook/detr-resnet-50"
MAX_TAUGHT = 160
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


@torch.no_grad()
def _from_teacher(dataset: CabinDataset) -> dict[int, Array]:
    from transformers import DetrForObjectDetection

    teacher = DetrForObjectDetection.from_pretrained(TEACHER).eval()
    person, normalise = teacher.config.label2id["person"], FromImage()
    boxes = {}
    chosen = dataset.random.permutation(len(dataset.images))[:MAX_TAUGHT]
    for index in tqdm(chosen, "finding drivers", leave=False, delay=1):
        found = teacher(normalise(torch.from_numpy(stacked([dataset.images[index]], (320, 240)))))
        centres, extents = found.pred_boxes[0].chunk(2, dim=1)
        # The driver is the largest person; a passenger's legs may show too.
        best = (found.logits[0].softmax(1)[:, person] * extents.prod(1)).argmax()
        boxes[int(index)] = torch.cat([centres - extents / 2, centres + extents / 2], 1)[
            best
        ].numpy()
    return boxes
