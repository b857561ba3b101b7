"""The default's heads, as they are fitted, scored and saved."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import onnx
from onnx.helper import make_node
from tqdm import tqdm

from road_context_ros.camera.quality import picture_fault
from road_context_ros.core.image import Picture
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Level
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.datasets.splits import group_folds
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference.backbone_head import HEAD, Chain
from road_context_ros.narrowing.cue_classifier import Features
from road_context_ros.narrowing.cues import APPEARANCE, CUES, look
from road_context_ros.narrowing.fusion import Answer, screened, vote
from road_context_ros.narrowing.robustness import chosen_rows, robustness
from road_context_ros.training.adapt import NEW_PROTOTYPES, Embedded
from road_context_ros.training.linear_head import Head, fit_prototypes, strangeness_of, unit
from road_context_ros.training.onnx_graphs import build_graph, stored_weights

PICTURES_A_KIND, LEAST_PICTURES = 8, 3


@dataclass(frozen=True)
class CueHead:
    """A linear head on a cue's standardised vector."""

    centre: Array
    spread: Array
    head: Head

    @classmethod
    def from_onnx(cls, network: bytes) -> "CueHead":
        stored = stored_weights(network)
        return cls(stored["centre"], stored["spread"], Head.from_onnx(network))

    def standardised(self, vectors: Array) -> Array:
        return np.asarray((vectors - self.centre) / self.spread)

    def answer(self, vectors: Array) -> Answer:
        return Answer(vectors, *self.head.judge(self.standardised(vectors)))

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
        joined = onnx.compose.merge_graphs(
            graphs[0].graph, graphs[1].graph, [("standard", "embedding")]
        )
        graphs[0].graph.CopyFrom(joined)
        return bytes(graphs[0].SerializeToString())


@dataclass(frozen=True)
class Jury:
    """The heads, and how their vote is calibrated."""

    heads: Mapping[str, CueHead]
    familiar: Array
    """Prototypes of the embeddings of roads."""
    limit: float
    temperature: float = 1.0
    offsets: Sequence[float] = (0.0, 0.0, 0.0)

    def opinions(self, features: Features) -> Array:
        return screened([self.heads[cue].answer(features[cue]) for cue in CUES])

    def probabilities(self, opinions: Array) -> Array:
        return softmax((vote(opinions) + self.offsets) / self.temperature)

    def networks(self) -> dict[str, bytes]:
        gate = Head(np.zeros((self.familiar.shape[1] + 1, 1)), self.familiar)
        return {HEAD: gate.to_onnx()} | {cue: head.to_onnx() for cue, head in self.heads.items()}


Judges: TypeAlias = Sequence[tuple[Jury, Array]]
"""Juries, each with the rows that it has not learned from and may judge."""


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

    def prototypes(self, chosen: Array, seed: int) -> Array:
        """None for a rare kind, or one odd picture would make every cabin a road."""
        embeddings = self.features[APPEARANCE][chosen[self.usable[chosen]]]
        count = min(len(embeddings) // PICTURES_A_KIND + 1, NEW_PROTOTYPES)
        prototypes = fit_prototypes(embeddings, count, seed)
        members = np.bincount((embeddings @ prototypes.T).argmax(axis=1), minlength=len(prototypes))
        return np.asarray(prototypes[members >= min(LEAST_PICTURES, members.max())])

    def fit_folds(self, fit: Callable[[Array], Jury], seed: int) -> Judges:
        folds = group_folds(self.truth, self.groups, seed=seed)
        return [(fit(fitted), scored) for fitted, scored in folds]

    def judged(self, judges: Judges, features: Features) -> tuple[Array, Array]:
        """The cues' opinions, and the fused probabilities."""
        said = np.zeros((len(CUES), len(self.truth), len(Level.texts())))
        shares = np.zeros(said.shape[1:])
        for jury, rows in judges:
            said[:, rows] = jury.opinions(chosen_rows(features, rows))
            shares[rows] = jury.probabilities(said[:, rows])
        return said, shares

    def scores(self, judges: Judges) -> Json:
        known = self.usable.copy()
        for jury, rows in judges:
            strangeness = strangeness_of(jury.familiar, self.features[APPEARANCE][rows])
            known[rows] &= strangeness <= jury.limit

        def answer(features: Features) -> Array:
            return np.where(known, self.judged(judges, features)[1].argmax(axis=1), -1)

        (said, shares), labels = self.judged(judges, self.features), Level.texts()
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
