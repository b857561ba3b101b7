"""The default's heads, as they are fitted, scored and saved."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import onnx
from onnx.helper import make_node
from tqdm import tqdm

from road_context_ros.core.chain import Chain
from road_context_ros.core.classifier import softmax
from road_context_ros.core.metrics import class_scores
from road_context_ros.core.picture import Array, Picture
from road_context_ros.core.picture_quality import picture_fault
from road_context_ros.core.results import Level
from road_context_ros.core.status import Status
from road_context_ros.core.task import Json
from road_context_ros.io.manifests import Example
from road_context_ros.learning.adapting import Embedded
from road_context_ros.learning.graphs import build_graph, stored_weights
from road_context_ros.learning.heads import Head, unit
from road_context_ros.learning.splits import group_folds
from road_context_ros.narrowing.cue_classifier import Features
from road_context_ros.narrowing.cues import CUES, look
from road_context_ros.narrowing.fusion import is_unfamiliar, network_of, opinion, vote
from road_context_ros.narrowing.robustness import chosen_rows, robustness


@dataclass(frozen=True)
class CueHead:
    """A linear head on a cue's standardised vector."""

    centre: Array
    spread: Array
    head: Head
    limit: float

    @classmethod
    def from_onnx(cls, network: bytes, limit: float) -> "CueHead":
        stored = stored_weights(network)
        return cls(stored["centre"], stored["spread"], Head.from_onnx(network), limit)

    def standardised(self, vectors: Array) -> Array:
        return np.asarray((vectors - self.centre) / self.spread)

    def opinions(self, vectors: Array) -> Array:
        return opinion(vectors, *self.head.judge(self.standardised(vectors)), self.limit)

    def to_onnx(self) -> bytes:
        first = build_graph(
            [
                make_node("Sub", ["cue", "centre"], ["centred"]),
                make_node("Div", ["centred", "spread"], ["standard"]),
            ],
            {"cue": (1, len(self.centre))},
            ["standard"],
            {"centre": self.centre.astype(np.float32), "spread": self.spread.astype(np.float32)},
        )
        graphs = [onnx.load_from_string(network) for network in (first, self.head.to_onnx())]
        joined = onnx.compose.merge_graphs(*(g.graph for g in graphs), [("standard", "embedding")])
        graphs[0].graph.CopyFrom(joined)
        return bytes(graphs[0].SerializeToString())


Heads: TypeAlias = Mapping[str, CueHead]
Judges: TypeAlias = Sequence[tuple[Heads, Array]]
"""Heads, each with the rows that it has not learned from and may judge."""


def networks_of(heads: Heads) -> dict[str, bytes]:
    return {network_of(cue): head.to_onnx() for cue, head in heads.items()}


def look_at(surface: Chain, pictures: Iterable[Picture], *, mirrored: bool) -> dict[str, Array]:
    """For each cue, N x views x D."""
    seen: dict[str, list[list[Array]]] = {cue: [] for cue in CUES}
    for picture in tqdm(pictures, "looking", unit="picture", leave=False, delay=1, disable=None):
        views = [picture]
        if mirrored:
            views.append(Picture.of(np.ascontiguousarray(surface.shown(picture)[:, ::-1])))
        looks = [look(surface, view) for view in views]
        for cue in CUES:
            seen[cue].append([each[cue] for each in looks])
    return {cue: np.array(vectors) for cue, vectors in seen.items()}


@dataclass(frozen=True)
class Labelled:
    """A manifest's pictures and their mirror images, as the cues see them."""

    views: Features
    truth: Array
    groups: list[str]
    usable: Array

    @classmethod
    def of(cls, surface: Chain, examples: Sequence[Example]) -> "Labelled":
        usable = []

        def checked(example: Example) -> Picture:
            usable.append(picture_fault(picture := example.picture()) is Status.OK)
            return picture

        views = look_at(surface, map(checked, examples), mirrored=True)
        truth = np.array([Level.texts().index(example.label) for example in examples])
        return cls(views, truth, [example.group for example in examples], np.array(usable))

    @property
    def features(self) -> Features:
        return {cue: views[:, 0] for cue, views in self.views.items()}

    @property
    def everything(self) -> Array:
        return np.arange(len(self.truth))

    def embedded(self, cue: str, head: CueHead) -> Embedded:
        vectors = unit(head.standardised(self.views[cue]))
        return Embedded(Level.texts(), vectors, self.truth, self.groups, self.usable)

    def fit_folds(self, fit: Callable[[Array], Heads], seed: int) -> Judges:
        folds = group_folds(self.truth, self.groups, seed=seed)
        return [(fit(fitted), scored) for fitted, scored in folds]

    def opinions(self, judges: Judges, features: Features) -> Array:
        said = np.zeros((len(CUES), len(self.truth), len(Level.texts())))
        for heads, rows in judges:
            given = chosen_rows(features, rows)
            said[:, rows] = [heads[cue].opinions(given[cue]) for cue in CUES]
        return said

    def scores(self, judges: Judges, temperature: float) -> Json:
        def answer(features: Features) -> Array:
            said = self.opinions(judges, features)
            return np.where(self.usable & ~is_unfamiliar(said), vote(said).argmax(axis=1), -1)

        said, labels = self.opinions(judges, self.features), Level.texts()
        shares, known = softmax(vote(said) / temperature), answer(self.features) >= 0
        alone = (
            class_scores(
                labels, self.truth, np.nan_to_num(own), np.isfinite(own[:, 0]), self.groups
            )
            for own in said
        )
        return class_scores(labels, self.truth, shares, known, self.groups) | {
            "balanced_accuracy_by_cue": {
                cue: each["balanced_accuracy"] for cue, each in zip(CUES, alone, strict=True)
            },
            "robustness": robustness(answer, self.features, self.truth),
        }
