"""The front tasks beside another network, such as a detector that they might replace."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np

from road_context_ros.api import RoadContext
from road_context_ros.bench.feeds import camera_feed
from road_context_ros.bench.figures import Comparison
from road_context_ros.bench.meters import in_turn, milliseconds_each
from road_context_ros.bench.plan import FPS, Plan
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.streams import FRONT
from road_context_ros.core.types import Array
from road_context_ros.inference.network import Network
from road_context_ros.registry import FRONT_TASKS

FREE_SIDE = 640
"""The width and height given to a network that takes any."""
DTYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


def front_tasks(plan: Plan) -> Iterator[Comparison]:
    """At their default rates, through the API, on decoded 720p frames."""
    feed = camera_feed(FRONT, plan.road, "720p")
    context, indices = RoadContext(FRONT_TASKS), count()

    def timed(step: Callable[[int, Array], object]) -> Callable[[], float]:
        return lambda: milliseconds_each(
            step(index, feed.bgr(index)) for index in islice(indices, plan.frames)
        )

    measures = [timed(lambda index, bgr: context.frame(index / FPS, bgr))]
    if plan.peer:
        peer = open_peer(plan.peer)
        measures.append(timed(lambda _, bgr: peer(bgr)))
    ours, *theirs = in_turn(plan.repeats, *measures)
    yield Comparison(
        what="The front tasks, a 720p frame",
        unit="ms",
        ours=ours,
        beside=plan.peer.name if plan.peer else "",
        theirs=theirs[0] if theirs else (),
    )


def open_peer(path: Path) -> Callable[[Array], object]:
    """Resizes an image and runs the network. Its outputs are not decoded, which flatters it."""
    with error_context(path, Exception):
        network = Network(path.read_bytes())
        port, *others = network.input_ports
        shape = [side if isinstance(side, int) else 0 for side in port.shape]
        if others or len(shape) != 4 or 3 not in shape[1::2] or port.type not in DTYPES:
            raise InputError("must take one batch of colour images, NCHW or NHWC")
        channels_first, dtype = shape[1] == 3, DTYPES[port.type]
        height, width = (
            side or FREE_SIDE for side in (shape[2:] if channels_first else shape[1:3])
        )

        def run(bgr: Array) -> object:
            batch = cv2.resize(bgr, (width, height))[np.newaxis]
            if channels_first:
                batch = batch.transpose(0, 3, 1, 2)
            if dtype is not np.uint8:
                batch = np.multiply(batch, 1 / 255, dtype=np.float32, order="C")
            return network.run({port.name: np.ascontiguousarray(batch, dtype)})

        run(np.zeros((height, width, 3), np.uint8))
    return run
