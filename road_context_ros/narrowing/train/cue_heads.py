"""The default's heads, as they are fitted, scored and saved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import onnx
from onnx.helper import make_node

from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Level
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference.backbone_head import HEAD, BackboneHead
from road_context_ros.narrowing.cues import APPEARANCE, CUES, look
from road_context_ros.narrowing.fusion import CueOutput, screened, vote
from road_context_ros.narrowing.model import Features
from road_context_ros.narrowing.robustness import chosen_rows, robustness
from road_context_ros.training.adapt import NEW_PROTOTYPES, EmbeddedDataset, read_views
from road_context_ros.training.linear_head import LinearHead, fit_prototypes, ood_scores, unit
from road_context_ros.training.onnx_graphs import build_graph, stored_weights
from road_context_ros.training.splits import group_folds
from road_context_ros.training.standardiser import Standardiser

IMAGES_PER_CLUSTER, MIN_CLUSTER_SIZE = 8, 3


@dataclass(frozen=True)
class CueHead:
    """A linear head on a cue's standardised vector."""

    standardise: Standardiser
    head: LinearHead

    @classmethod
    def from_onnx(cls, network: bytes) -> "CueHead":
        stored = stored_weights(network)
        return cls(Standardiser(stored["centre"], stored["spread"]), LinearHead.from_onnx(network))

    def predict(self, vectors: Array) -> CueOutput:
        return CueOutput(vectors, *self.head.predict(self.standardise(vectors)))

    def to_onnx(self) -> bytes:
        mean, std = (part.astype(np.float32) for part in self.standardise)
        first = build_graph(
            [
                make_node("Sub", ["cue", "centre"], ["centred"]),
                make_node("Div", ["centred", "spread"], ["standard"]),
            ],
            {"cue": (1, len(mean))},
            ["standard"],
            {"centre": mean, "spread": std},
        )
        graphs = [onnx.load_from_string(network) for network in (first, self.head.to_onnx())]
        joined = onnx.compose.merge_graphs(
            graphs[0].graph, graphs[1].graph, [("standard", "embedding")]
        )
        graphs[0].graph.CopyFrom(joined)
        return bytes(graphs[0].SerializeToString())


@dataclass(frozen=True)
class CueEnsemble:
    """The heads, and how their vote is calibrated."""

    heads: Mapping[str, CueHead]
    prototypes: Array
    """Prototypes of the embeddings of roads."""
    ood_threshold: float
    temperature: float = 1.0
    offsets: Sequence[float] = (0.0, 0.0, 0.0)

    def cue_probabilities(self, features: Features) -> Array:
        return screened([self.heads[cue].predict(features[cue]) for cue in CUES])

    def probabilities(self, cue_probabilities: Array) -> Array:
        return softmax((vote(cue_probabilities) + self.offsets) / self.temperature)

    def networks(self) -> dict[str, bytes]:
        gate = LinearHead(np.zeros((self.prototypes.shape[1] + 1, 1)), self.prototypes)
        return {HEAD: gate.to_onnx()} | {cue: head.to_onnx() for cue, head in self.heads.items()}


FoldModels: TypeAlias = Sequence[tuple[CueEnsemble, Array]]
"""Ensembles, each with the rows that it has not learned from."""


@dataclass(frozen=True)
class CueDataset:
    """A manifest's images and their mirror images, as the cues see them."""

    views: Features
    y_true: Array
    groups: list[str]
    usable: Array

    @classmethod
    def of(cls, surface: BackboneHead, examples: Sequence[Example]) -> "CueDataset":
        pairs, usable = read_views(examples, surface, partial(look, surface))
        views = {cue: np.array([[view[cue] for view in pair] for pair in pairs]) for cue in CUES}
        y_true = np.array([Level.texts().index(example.label) for example in examples])
        return cls(views, y_true, [example.group for example in examples], np.array(usable))

    @property
    def features(self) -> Features:
        return {cue: views[:, 0] for cue, views in self.views.items()}

    @property
    def all_rows(self) -> Array:
        return np.arange(len(self.y_true))

    def embedded(self, cue: str, head: CueHead) -> EmbeddedDataset:
        vectors = unit(head.standardise(self.views[cue]))
        return EmbeddedDataset(Level.texts(), vectors, self.y_true, self.groups, self.usable)

    def prototypes(self, rows: Array, seed: int) -> Array:
        """k-means, less its tiny clusters: or one odd image would make every cabin a road."""
        embeddings = self.features[APPEARANCE][rows[self.usable[rows]]]
        count = min(len(embeddings) // IMAGES_PER_CLUSTER + 1, NEW_PROTOTYPES)
        prototypes = fit_prototypes(embeddings, count, seed)
        members = np.bincount((embeddings @ prototypes.T).argmax(axis=1), minlength=len(prototypes))
        return np.asarray(prototypes[members >= min(MIN_CLUSTER_SIZE, members.max())])

    def fit_folds(self, fit: Callable[[Array], CueEnsemble], seed: int) -> FoldModels:
        folds = group_folds(self.y_true, self.groups, seed=seed)
        return [(fit(train), test) for train, test in folds]

    def predict(self, models: FoldModels, features: Features) -> tuple[Array, Array]:
        """Each cue's probabilities, and the fused ones."""
        by_cue = np.zeros((len(CUES), len(self.y_true), len(Level.texts())))
        fused = np.zeros(by_cue.shape[1:])
        for ensemble, rows in models:
            by_cue[:, rows] = ensemble.cue_probabilities(chosen_rows(features, rows))
            fused[rows] = ensemble.probabilities(by_cue[:, rows])
        return by_cue, fused

    def scores(self, models: FoldModels) -> Json:
        known = self.usable.copy()
        for ensemble, rows in models:
            ood_score = ood_scores(ensemble.prototypes, self.features[APPEARANCE][rows])
            known[rows] &= ood_score <= ensemble.ood_threshold

        def levels(features: Features) -> Array:
            return np.where(known, self.predict(models, features)[1].argmax(axis=1), -1)

        (by_cue, fused), labels = self.predict(models, self.features), Level.texts()
        alone = (
            class_scores(
                labels, self.y_true, np.nan_to_num(own), np.isfinite(own[:, 0]), self.groups
            )
            for own in by_cue
        )
        return {
            **class_scores(labels, self.y_true, fused, known, self.groups),
            "balanced_accuracy_by_cue": {
                cue: each["balanced_accuracy"] for cue, each in zip(CUES, alone, strict=True)
            },
            "robustness": robustness(levels, self.features, self.y_true),
        }
