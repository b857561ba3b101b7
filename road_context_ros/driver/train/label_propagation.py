"""Pseudo-labels for video frames: kNN label propagation of a model's predictions."""

import logging
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph

from road_context_ros.core.types import Array
from road_context_ros.driver.train.dataset import stacked

THUMBNAIL, COMPONENTS = (40, 30), 128
NEIGHBOURS = 14
ONE_WAY_WEIGHT = 0.1
"""Of an edge of the kNN graph that is not mutual."""
CLAMPING, ITERATIONS = 0.03, 66
FRAMES_PER_DRIVER = 1000
BALANCING_POWER, BALANCING_STEPS = 0.96, 30
"""Under 1, so that an activity which a driver never shows is not forced on them."""
KEPT_FRACTION = 0.88

log = logging.getLogger(__name__)


class LabelPropagation:
    """A kNN graph of frames by their pixels, which links those that are moments apart."""

    def __init__(self, images: Sequence[Array]) -> None:
        count = len(images)
        # The root keeps a bright window from outweighing a dark cabin.
        pixels = np.sqrt(stacked(images, THUMBNAIL).reshape(count, -1), dtype=np.float32)
        points = PCA(min(COMPONENTS, count), copy=False, random_state=0).fit_transform(pixels)
        self._drivers = _likely_drivers(points)
        # The main components tell drivers apart; the lesser ones, half whitened, tell postures.
        postures = points / np.sqrt(points.std(axis=0) + 1e-6)
        near = kneighbors_graph(postures, min(NEIGHBOURS, count), include_self=True)
        affinity = near.multiply(near.T) + ONE_WAY_WEIGHT * near
        self._transitions = sparse.csr_array(affinity / affinity.sum(axis=1))

    def pseudo_labels(self, predictions: Array) -> tuple[Array, Array]:
        """Each class's most confident frames, and their sharpened soft labels."""
        # A log of real driving is nearly all safe, and must be left so.
        is_balanced = predictions.mean(axis=0).max() < 2 / predictions.shape[1]
        log.info(
            "the unlabelled frames show the activities %s", "evenly" if is_balanced else "unevenly"
        )
        labels = predictions
        for _ in range(ITERATIONS):
            labels = CLAMPING * predictions + (1 - CLAMPING) * (self._transitions @ labels)
        if is_balanced:
            labels = self._balanced(labels)
        classes, confidence = labels.argmax(axis=1), labels.max(axis=1)
        thresholds = {
            c: np.quantile(confidence[classes == c], 1 - KEPT_FRACTION) for c in np.unique(classes)
        }
        kept = np.flatnonzero(confidence >= [thresholds[c] for c in classes])
        return kept, _normalised(labels[kept] ** 3)

    def _balanced(self, labels: Array) -> Array:
        """Class balancing for each driver, as a model errs alike on all of one's frames."""
        balanced = labels.copy()
        for driver in np.unique(self._drivers):
            rows = np.flatnonzero(self._drivers == driver)
            gains = np.ones(labels.shape[1])
            for _ in range(BALANCING_STEPS):
                gains = (
                    gains / (len(gains) * balanced[rows].mean(axis=0)).clip(1e-3)
                ) ** BALANCING_POWER
                balanced[rows] = _normalised(labels[rows] * gains)
        return balanced


def _likely_drivers(points: Array) -> Array:
    """Clusters of about a driver each. A small one holds few activities, and joins the nearest."""
    clusters = KMeans(max(len(points) // FRAMES_PER_DRIVER, 1), random_state=0).fit(points)
    sizes = np.bincount(clusters.labels_, minlength=clusters.n_clusters)
    return np.asarray(clusters.transform(points)[:, sizes >= 0.6 * sizes.mean()].argmin(axis=1))


def _normalised(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
