"""What the backbone's `embedding` learns from SigLIP2, and the road type head on it."""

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


def road_types(guide: SiglipTeacher, taught: Array, labels: Array) -> Array:
    """Each image's label or, where it has none, the teacher's opinion."""
    texts = [[f"a dashcam photo of {place}" for place in PROMPTS[label]] for label in LABELS]
    directions = linear_head.unit(np.array([guide.embed_texts(t).mean(axis=0) for t in texts]))
    from_text = np.vstack([PROMPT_SCALE * directions.T, np.zeros(len(LABELS))])
    targets: Array = (labels[:, np.newaxis] == [*LABELS, OOD_CLASS]).astype(np.float32)
    known = np.isin(labels, LABELS)
    weights = linear_head.fit_weights(
        taught[known], targets[known, :-1], pull=0.02, start=from_text
    )
    targets[labels == "", :-1] = softmax(linear_head.logits_of(weights, taught[labels == ""]))
    return targets


def compress(taught: Array, road: Array) -> Array:
    """Keep the main directions, about a centre that makes being a road one of them."""
    halves = [taught[part].mean(axis=0) for part in (road, ~road) if part.any()]
    centred = taught - np.mean(halves, axis=0)
    kept = TruncatedSVD(min(DIMENSIONS, len(taught)), random_state=0).fit_transform(centred)
    return linear_head.unit(np.pad(kept, ((0, 0), (0, DIMENSIONS - kept.shape[1])))).astype(
        np.float32
    )


def chances(targets: Array, labels: Array) -> Array:
    """Favour rare classes and true labels. Images that are no road are quickly learned."""
    rarity = targets @ targets.sum(axis=0).clip(1) ** -0.5
    return np.asarray(rarity * np.select([labels == "", labels == OOD_CLASS], [1.0, 0.3], 1.6))


def ood_threshold(roads: Array, ood_samples: Array) -> float:
    """Between held-out roads and images that are none, some of which do show a street."""
    least = float(np.quantile(roads, 0.99))
    most = float(np.quantile(ood_samples, 0.25)) if len(ood_samples) else 1.5 * least
    return round(max(least, (least + most) / 2), 4)
