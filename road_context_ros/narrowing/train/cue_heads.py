"""The default's heads, as they are fitted, scored and saved."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import onnx
from onnx.helper import make_node
from tqdm import tqdm

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Level
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.evaluation.metrics import class_scores
from road_context_ros.inference.backbone_head import HEAD, BackboneHead
from road_context_ros.narrowing.cues import APPEARANCE, CUES, look
from road_context_ros.narrowing.fusion import CueOutput, screened, vote
from road_context_ros.narrowing.model import Features
from road_context_ros.narrowing.robustness import chosen_rows, robustness
from road_context_ros.training.adapt import NEW_PROTOTYPES, EmbeddedDataset
from road_context_ros.training.linear_head import LinearHead, fit_prototypes, ood_scores, unit
from road_context_ros.training.onnx_graphs import build_graph, stored_weights
from road_context_ros.training.splits import group_folds

IMAGES_A_KIND, MIN_IMAGES = 8, 3


@dataclass(frozen=True)
class CueHead:
    """A linear head on a cue's standardised vector."""

    centre: Array
    spread: Array
    head: LinearHead

    @classmethod
    def from_onnx(cls, network: bytes) -> "CueHead":
        stored = stored_weights(network)
        return cls(stored["centre"], stored["spread"], LinearHead.from_onnx(network))

    def standardised(self, vectors: Array) -> Array:
        return np.asarray((vectors - self.centre) / self.spread)

    def answer(self, vectors: Array) -> CueOutput:
        return CueOutput(vectors, *self.head.predict(self.standardised(vectors)))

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
class CueEnsemble:
    """The heads, and how their vote is calibrated."""

    heads: Mapping[str, CueHead]
    familiar: Array
    """Prototypes of the embeddings of roads."""
    limit: float
    temperature: float = 1.0
    offsets: Sequence[float] = (0.0, 0.0, 0.0)

    def cue_probabilities(self, features: Features) -> Array:
        return screened([self.heads[cue].answer(features[cue]) for cue in CUES])

    def probabilities(self, cue_probabilities: Array) -> Array:
        return softmax((vote(cue_probabilities) + self.offsets) / self.temperature)

    def networks(self) -> dict[str, bytes]:
        gate = LinearHead(np.zeros((self.familiar.shape[1] + 1, 1)), self.familiar)
        return {HEAD: gate.to_onnx()} | {cue: head.to_onnx() for cue, head in self.heads.items()}


CameraRadarModel: TypeAlias = Sequence[tuple[CueEnsemble, Array]]
"""Juries, each with the rows that it has not learned from and may judge."""


def look_at(
    surface: BackboneHead, images: Iterable[CameraImage], *, mirrored: bool
) -> dict[str, Array]:
    """For each cue, N x views x D."""
    seen: dict[str, list[list[Array]]] = {cue: [] for cue in CUES}
    for image in tqdm(images, "looking", unit="picture", leave=False, delay=1, disable=None):
        views = [image]
        if mirrored:
            views.append(CameraImage.of(np.ascontiguousarray(surface.resized(image)[:, ::-1])))
        looks = [look(surface, view) for view in views]
        for cue in CUES:
            seen[cue].append([each[cue] for each in looks])
    return {cue: np.array(vectors) for cue, vectors in seen.items()}


@dataclass(frozen=True)
class CueDataset:
    """A manifest's images and their mirror images, as the cues see them."""

    views: Features
    truth: Array
    groups: list[str]
    usable: Array

    @classmethod
    def of(cls, surface: BackboneHead, examples: Sequence[Example]) -> "CueDataset":
        usable = []

        def checked(example: Example) -> CameraImage:
            usable.append(image_fault(image := example.image()) is Status.OK)
            return image

        views = look_at(surface, map(checked, examples), mirrored=True)
        truth = np.array([Level.texts().index(example.label) for example in examples])
        return cls(views, truth, [example.group for example in examples], np.array(usable))

    @property
    def features(self) -> Features:
        return {cue: views[:, 0] for cue, views in self.views.items()}

    @property
    def everything(self) -> Array:
        return np.arange(len(self.truth))

    def embedded(self, cue: str, head: CueHead) -> EmbeddedDataset:
        vectors = unit(head.standardised(self.views[cue]))
        return EmbeddedDataset(Level.texts(), vectors, self.truth, self.groups, self.usable)

    def prototypes(self, chosen: Array, seed: int) -> Array:
        """None for a rare kind, or one odd image would make every cabin a road."""
        embeddings = self.features[APPEARANCE][chosen[self.usable[chosen]]]
        count = min(len(embeddings) // IMAGES_A_KIND + 1, NEW_PROTOTYPES)
        prototypes = fit_prototypes(embeddings, count, seed)
        members = np.bincount((embeddings @ prototypes.T).argmax(axis=1), minlength=len(prototypes))
        return np.asarray(prototypes[members >= min(MIN_IMAGES, members.max())])

    def fit_folds(self, fit: Callable[[Array], CueEnsemble], seed: int) -> CameraRadarModel:
        folds = group_folds(self.truth, self.groups, seed=seed)
        return [(fit(fitted), scored) for fitted, scored in folds]

    def scored(self, model: CameraRadarModel, features: Features) -> tuple[Array, Array]:
        """The cues' opinions, and the fused probabilities."""
        said = np.zeros((len(CUES), len(self.truth), len(Level.texts())))
        shares = np.zeros(said.shape[1:])
        for ensemble, rows in model:
            said[:, rows] = ensemble.cue_probabilities(chosen_rows(features, rows))
            shares[rows] = ensemble.probabilities(said[:, rows])
        return said, shares

    def scores(self, model: CameraRadarModel) -> Json:
        known = self.usable.copy()
        for ensemble, rows in model:
            ood_score = ood_scores(ensemble.familiar, self.features[APPEARANCE][rows])
            known[rows] &= ood_score <= ensemble.limit

        def answer(features: Features) -> Array:
            return np.where(known, self.scored(model, features)[1].argmax(axis=1), -1)

        (said, shares), labels = self.scored(model, self.features), Level.texts()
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
