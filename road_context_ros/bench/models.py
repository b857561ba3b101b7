"""Each camera task's model alone, and the default detector beside the paper's."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from road_context_ros.bench.figures import Comparison
from road_context_ros.bench.meters import in_turn, milliseconds_each
from road_context_ros.bench.plan import Plan
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelCard, save_model
from road_context_ros.registry import Configuration
from road_context_ros.vehicles.paper import windows
from road_context_ros.vehicles.paper.features import FEATURES, PATCH

Predict: TypeAlias = Callable[[Array], object]
PAPER = "hog-svm"


def open_model(task: str, folder: str = "") -> Predict:
    """From pixels to boxes, edges or a class."""
    model = Configuration({f"{task}.model": folder}).model(task)
    return lambda bgr: model.predict(CameraImage.of(bgr))


def predicting(predict: Predict, images: Sequence[Array]) -> Callable[[], float]:
    return lambda: milliseconds_each(map(predict, images))


def hog_svm(plan: Plan) -> Iterator[Comparison]:
    """Its weights are zeros. They cost what trained ones do, and leave it no hits to merge."""
    from onnx.helper import make_node

    from road_context_ros.training.onnx_graphs import build_graph

    weights = np.zeros_like(FEATURES[PAPER](np.zeros((PATCH, PATCH, 3), np.uint8)))
    network = build_graph(
        [make_node("Conv", ["features", "weights"], ["logits"])],
        {"features": [1, len(weights), "rows", "columns"]},
        ["logits"],
        {"weights": weights[np.newaxis]},
    )
    card = ModelCard(task="vehicles", method=PAPER, labels=windows.LABELS)
    save_model(folder := plan.folder / PAPER, card, {HEAD: network})
    detectors = open_model("vehicles"), open_model("vehicles", str(folder))
    own, other = in_turn(plan.repeats, *(predicting(each, plan.road) for each in detectors))
    yield Comparison(
        what="Vehicles", unit="ms", ours=own, beside=f"Our `{PAPER}`", theirs=other, target=30
    )
