"""Distillation targets from SigLIP2, for the backbone's `embedding` and the road type head."""

import numpy as np
from sklearn.decomposition import TruncatedSVD

from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Road
from road_context_ros.core.types import Array
from road_context_ros.training import linear_head
from road_context_ros.training.backbone.network import DIMENSIONS
from road_context_ros.training.teachers.siglip import SiglipTeacher

LABELS = Road.texts()
OOD_CLASS = "unknown"
PROMPTS = {
    "highway": ("a multi-lane motorway", "a divided highway with a central barrier", "a freeway"),
    "major": ("a two-lane country road", "a rural road through fields", "a road through a forest"),
    "city": ("a city street with buildings", "a residential street", "a street in a town"),
}
PROMPT_SCALE = 110.0  # SigLIP2's own factor from cosine to logit.


def road_types(teacher: SiglipTeacher, embeddings: Array, labels: Array) -> Array:
    """Each image's label, or else the teacher's, by prompts tuned on the labels."""
    texts = [[f"a dashcam photo of {place}" for place in PROMPTS[label]] for label in LABELS]
    directions = linear_head.unit(np.array([teacher.embed_texts(t).mean(axis=0) for t in texts]))
    from_text = np.vstack([PROMPT_SCALE * directions.T, np.zeros(len(LABELS))])
    targets: Array = (labels[:, np.newaxis] == [*LABELS, OOD_CLASS]).astype(np.float32)
    known = np.isin(labels, LABELS)
    weights = linear_head.fit_weights(
        embeddings[known], targets[known, :-1], l2=0.02, start=from_text
    )
    targets[labels == "", :-1] = softmax(linear_head.logits_of(weights, embeddings[labels == ""]))
    return targets


def compress(embeddings: Array, road: Array) -> Array:
    """PCA about a centre midway between roads and the rest, so that one component parts them."""
    halves = [embeddings[part].mean(axis=0) for part in (road, ~road) if part.any()]
    centred = embeddings - np.mean(halves, axis=0)
    kept = TruncatedSVD(min(DIMENSIONS, len(embeddings)), random_state=0).fit_transform(centred)
    return linear_head.unit(np.pad(kept, ((0, 0), (0, DIMENSIONS - kept.shape[1])))).astype(
        np.float32
    )


def sample_weights(targets: Array, labels: Array) -> Array:
    """Favour rare classes and true labels. Images that are no road are quickly learned."""
    rarity = targets @ targets.sum(axis=0).clip(1) ** -0.5
    return np.asarray(rarity * np.select([labels == "", labels == OOD_CLASS], [1.0, 0.3], 1.6))


def ood_threshold(roads: Array, ood_samples: Array) -> float:
    """Between the scores of held-out roads and of OOD images, some of which do show a street."""
    low = float(np.quantile(roads, 0.99))
    high = float(np.quantile(ood_samples, 0.25)) if len(ood_samples) else 1.5 * low
    return round(max(low, (low + high) / 2), 4)
