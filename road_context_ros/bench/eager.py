"""Comparisons with eager PyTorch, on one thread."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import cv2
import torch

from road_context_ros.bench import usual
from road_context_ros.bench.feeds import LANE_SECONDS
from road_context_ros.bench.figures import Comparison
from road_context_ros.bench.meters import in_turn, milliseconds_each
from road_context_ros.bench.models import open_model, predicting
from road_context_ros.bench.plan import Plan
from road_context_ros.core.image import size_of
from road_context_ros.core.results import Road
from road_context_ros.core.streams import FRONT
from road_context_ros.core.types import Array, Size
from road_context_ros.driver.train.convnext import ConvNext
from road_context_ros.inference.backbone import fitted_size
from road_context_ros.io.camera_frames import camera_frames
from road_context_ros.io.sources import ReadOptions, open_recording
from road_context_ros.passage.logs import simulate_log
from road_context_ros.passage.train import default
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import FRONT_TASKS, Configuration
from road_context_ros.training.backbone.network import DIMENSIONS, PIXELS, FrontNetwork, SurfaceHead
from road_context_ros.training.box_head import BoxHead
from road_context_ros.training.line_head import LineHead

torch.set_num_threads(1)

HEADS: dict[str, Callable[[], torch.nn.Module]] = {
    "road_type": lambda: torch.nn.Linear(DIMENSIONS, len(Road.texts())),
    "narrowing": SurfaceHead,
    "vehicles": BoxHead,
    "lane": LineHead,
}


def front_tasks(plan: Plan) -> Iterator[Comparison]:
    pipeline = Pipeline(FRONT_TASKS, Configuration())
    networks = [(usual.UsualNetwork().eval(), usual.SIZES[task]) for task in FRONT_TASKS]

    def ours() -> float:
        pipeline.restart()
        steps = pipeline.replay(open_recording(plan.video, ReadOptions(wanted=[FRONT])))
        return milliseconds_each(islice((step for step in steps if step[1]), plan.frames))

    def theirs() -> float:
        frames = islice(camera_frames(plan.video, FRONT, {}), plan.frames)
        images = (frame.image().bgr for frame in frames)
        return milliseconds_each([_infer(*each, bgr) for each in networks] for bgr in images)

    own, other = in_turn(plan.repeats, ours, theirs)
    what = "The four front tasks on {}x{} video, decoding included".format(*size_of(plan.road[0]))
    yield Comparison(
        what=what, unit="ms", ours=own, beside="Four MobileNetV3-L", theirs=other, target=5
    )


def models(plan: Plan) -> Iterator[Comparison]:
    """Ours includes pre- and post-processing, and theirs only a resize."""
    for task in (*HEADS, "driver"):
        images = plan.cabin if task == "driver" else plan.road
        if task == "driver":
            theirs = partial(_infer, ConvNext(pretrained=False).eval(), ConvNext.size)
        else:
            size = fitted_size(size_of(images[0]), PIXELS)
            theirs = partial(_infer, _FrontModel(HEADS[task]()).eval(), size)
        own, other = in_turn(
            plan.repeats, predicting(open_model(task), images), predicting(theirs, images)
        )
        yield Comparison(
            what=f"The `{task}` model",
            unit="ms",
            ours=own,
            beside="The same network",
            theirs=other,
            target=3,
        )


def passage(plan: Plan) -> Iterator[Comparison]:
    log, path = simulate_log(LANE_SECONDS, seed=0), plan.folder / "lane.csv"
    log.save(path)
    defaults = Configuration()
    predict = defaults.model("passage").predict_file
    network, features = default.default_network(), default.FEATURES
    frames = torch.cat([torch.from_numpy(part) for part in features.from_start(log.lane().states)])

    @torch.inference_mode()
    def stepped() -> Iterator[object]:
        memory = network.start(1)
        for frame in frames[:, None, None]:
            logit, memory = network(frame, memory)
            yield logit

    own, other = in_turn(
        plan.repeats,
        lambda: 1000 * milliseconds_each(map(predict, [path] * 5)) / len(frames),
        lambda: 1000 * milliseconds_each(stepped()),
    )
    yield Comparison(
        what="Passage on a log, a frame, reading included",
        unit="µs",
        ours=own,
        beside="The LSTM, frame by frame",
        theirs=other,
        target=20,
    )


class _FrontModel(torch.nn.Module):
    def __init__(self, head: torch.nn.Module) -> None:
        super().__init__()
        self.backbone, self.head = FrontNetwork(pretrained=False), head

    def forward(self, image: torch.Tensor) -> Any:
        features, embedding = self.backbone(image)
        return self.head(embedding if isinstance(self.head, torch.nn.Linear) else features)


@torch.inference_mode()
def _infer(network: torch.nn.Module, size: Size, bgr: Array) -> object:
    return network(torch.from_numpy(cv2.resize(bgr, size))[None])
