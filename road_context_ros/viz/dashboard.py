"""The newest results, drawn over the newest images."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import (
    CollisionWarning,
    DriverAttention,
    DriverState,
    Lane,
    LaneCounts,
    NarrowingLevel,
    Result,
    Vehicles,
)
from road_context_ros.core.samples import GATE_SENSORS, Frame, GateSignals, Sample, Signal
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.status import Status
from road_context_ros.core.streams import CABIN, FRONT, GATE_CAMERA, Stream
from road_context_ros.core.types import Array
from road_context_ros.viz import birds_eye, cards
from road_context_ros.viz.cabin_view import draw_attention
from road_context_ros.viz.captions import (
    ALERT_COLOURS,
    BLUE,
    GREY,
    INK,
    TITLES,
    Caption,
    Measured,
    caption,
    incidents,
)
from road_context_ros.viz.cards import MARGIN, paste_card
from road_context_ros.viz.gate import draw_gate, lane_caption
from road_context_ros.viz.road_view import Sprite, draw_road
from road_context_ros.viz.tags import paste, tag
from road_context_ros.viz.trail import Trail

M = TypeVar("M", Lane, Vehicles, CollisionWarning)

WIDTH = 960
CABIN_WIDTH = 480
INSET_WIDTH = 260
BACKGROUND = (44, 36, 30)
SHOWN_ON = {FRONT: ("road_type", "narrowing"), CABIN: ("driver",)}
CARDS = (*SHOWN_ON[FRONT], *SHOWN_ON[CABIN], "passage")
CARD_ROW = cards.HEIGHT + 2 * MARGIN
MIN_HEIGHT = 440
"""A lower image has no sky to spare, and gets a strip above it for the cards."""
BANNER_SIZE = 19
CARRIED = SECOND // 5
"""Frames that a task skipped show its last boxes or lane for less than this long."""


def fitted(image: CameraImage, width: int = WIDTH) -> Array:
    columns, rows = image.size
    height = int(np.clip(2 * round(rows * width / columns / 2), width // 8, 2 * width))
    return image.resized((width, height))


class Dashboard:
    def __init__(self) -> None:
        self.results: dict[str, Result] = {}
        self.signals: GateSignals | None = None
        self.counts: LaneCounts | None = None
        self.activation: Array | None = None
        self.trail = Trail()
        self._frames: dict[Stream, Frame] = {}

    def take(self, sample: Sample | None, results: Iterable[Result] = ()) -> None:
        if isinstance(sample, Frame):
            self._frames[sample.stream] = sample
        elif isinstance(sample, GateSignals):
            self.signals = sample
        for result in results:
            face = self.results.get("attention")
            if isinstance(result, DriverState) and isinstance(face, DriverAttention):
                result = replace(result, face_seen=not face.status)  # The message lacks it.
            if not result.secondary:
                self.results[result.task] = result
            if isinstance(result, LaneCounts):
                self.counts = result
            if isinstance(result, NarrowingLevel):
                self.trail.add(result)

    def replace_measured(self, results: Iterable[Result]) -> None:
        """Show these vehicles, lane and warning, and none where they are left out."""
        kept = (r for r in self.results.values() if not isinstance(r, Measured))
        self.results = {result.task: result for result in (*kept, *results)}

    def newest(self, kind: type[M]) -> M | None:
        result = self.results.get(kind.task)
        return result if isinstance(result, kind) else None

    def overlay(self, stream: Stream) -> Array:
        """One camera's image, with the results that come from it."""
        if stream is GATE_CAMERA:
            return self.whole(stream, cabin=False)
        captions = self.captions(SHOWN_ON[stream])
        canvas = self._cabin(CABIN_WIDTH) if stream is CABIN else self._front(len(captions))
        self._paste(canvas, captions)
        return canvas

    def whole(self, main: Stream | None, *, cabin: bool) -> Array:
        """Every result over the `main` camera, or over nothing, with the cabin inset if asked."""
        captions = self.captions(CARDS)
        if main not in self._frames:
            canvas = np.full((WIDTH * 9 // 16 if main else 160, WIDTH, 3), BACKGROUND, np.uint8)
        elif main is FRONT:
            canvas = self._front(len(captions))
        else:
            canvas = self._cabin(WIDTH) if main is CABIN else self._fitted(main, WIDTH)
        if self.counts and main in (GATE_CAMERA, None):
            draw_gate(canvas, self.counts)
        if cabin and main in (FRONT, GATE_CAMERA) and CABIN in self._frames:
            inset = self._cabin(INSET_WIDTH)[: len(canvas) - 2 * MARGIN]
            canvas[-MARGIN - len(inset) : -MARGIN, -MARGIN - INSET_WIDTH : -MARGIN] = inset
        self._paste(canvas, captions)
        return canvas

    def road(self, width: int) -> Array:
        """A small front image with only the vehicles and the lane on it."""
        canvas = self._fitted(FRONT, width)
        draw_road(canvas, *self._measured(), max_tags=1)
        return canvas

    def captions(self, tasks: Collection[str]) -> dict[str, Caption]:
        captions = {task: caption(self.results[task]) for task in tasks if task in self.results}
        if self.counts and "passage" in tasks:
            captions["passage"] = lane_caption(self.counts)
        elif self.signals and "passage" in tasks:
            busy = [s for s in GATE_SENSORS if getattr(self.signals, s) is Signal.OCCUPIED]
            count = captions.get("passage", Caption(TITLES["passage"], "0", "", BLUE))
            captions["passage"] = count._replace(
                detail=" + ".join(busy) or "lane clear", colour=BLUE if busy else GREY
            )
        return captions

    def _paste(self, canvas: Array, captions: Mapping[str, Caption]) -> None:
        for slot, card in enumerate(captions.values()):
            paste_card(canvas, card, slot)

    def _fitted(self, stream: Stream, width: int) -> Array:
        return fitted(self._frames[stream].image, width).copy()

    def _measured(self) -> tuple[Vehicles | None, Lane | None, CollisionWarning | None]:
        return self._current(Vehicles), self._current(Lane), self._current(CollisionWarning)

    def _current(self, kind: type[M]) -> M | None:
        """The newest result, unless it would put things where they no longer are."""
        result = self.newest(kind)
        if result and result.status is Status.OK:
            return result if self._frames[FRONT].time - result.stamp < CARRIED else None
        return result

    def _front(self, card_count: int) -> Array:
        image = fitted(self._frames[FRONT].image)
        strip = CARD_ROW if len(image) < MIN_HEIGHT else 0
        canvas = cv2.copyMakeBorder(image, strip, 0, 0, 0, cv2.BORDER_CONSTANT, value=BACKGROUND)
        if not (self.newest(Vehicles) or self.newest(Lane) or self.newest(CollisionWarning)):
            return canvas
        traffic, lane, warning = self._measured()
        cards_end = card_count * (cards.WIDTH + MARGIN)
        left, top = WIDTH - MARGIN - birds_eye.WIDTH, MARGIN
        if cards_end > left:
            left, top = MARGIN, max(len(canvas) - MARGIN - birds_eye.HEIGHT, CARD_ROW)
        covered = (
            Sprite(0, 0, cards_end, CARD_ROW - MARGIN - strip),
            Sprite(left, top - strip, left + birds_eye.WIDTH, top - strip + birds_eye.HEIGHT),
        )
        draw_road(canvas[strip:], traffic, lane, warning, covered)
        paste(canvas, birds_eye.birds_eye(traffic, lane, warning), left, top, cards.ROUNDING)
        bottom = len(canvas) - MARGIN
        for said in (said for r in (warning, lane) if r for said in incidents(r)):
            banner = tag(f" {said.headline} ", INK, said.colour, BANNER_SIZE)
            paste(canvas, banner, (WIDTH - banner.shape[1]) // 2, bottom - len(banner), 6)
            bottom -= len(banner) + MARGIN // 2
        return canvas

    def _cabin(self, width: int) -> Array:
        canvas = self._fitted(CABIN, width)
        size = (width, len(canvas))
        if self.activation is not None:
            heat = cv2.resize(self.activation, size, interpolation=cv2.INTER_CUBIC)
            opacity = heat.astype(np.float32) * (0.6 / 255)
            glow = cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO)
            canvas = cv2.blendLinear(glow, canvas, opacity, 1 - opacity)
        face, frame = self.results.get("attention"), self._frames[CABIN]
        if isinstance(face, DriverAttention) and frame.time - face.stamp < CARRIED:
            draw_attention(canvas, face, width / frame.image.size[0])
        state = self.results.get("driver")
        if isinstance(state, DriverState) and state.alert:
            cv2.rectangle(canvas, (0, 0), size, ALERT_COLOURS[state.alert][::-1], width // 30)
        return canvas
