"""Labels for unlabelled video frames, from a model's guesses and from frames that look alike."""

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
ONE_SIDED_SAY = 0.1
"""A neighbour counts for little unless each is among the other's nearest."""
OWN_SAY, HOPS = 0.03, 66
FRAMES_A_DRIVER = 1000
EVENNESS, BALANCING_STEPS = 0.96, 30
"""Under 1, so that an activity which a driver never shows is not forced on them."""
KEPT_SHARE = 0.88

log = logging.getLogger(__name__)


class LabelPropagation:
    """Which frames are moments apart, and which show the same driver, going by their pixels."""

    def __init__(self, images: Sequence[Array]) -> None:
        count = len(images)
        # The root keeps a bright window from outweighing a dark cabin.
        pixels = np.sqrt(stacked(images, THUMBNAIL).reshape(count, -1), dtype=np.float32)
        points = PCA(min(COMPONENTS, count), copy=False, random_state=0).fit_transform(pixels)
        self._drivers = _likely_drivers(points)
        # The main components tell drivers apart; the lesser ones, half whitened, tell postures.
        postures = points / np.sqrt(points.std(axis=0) + 1e-6)
        near = kneighbors_graph(postures, min(NEIGHBOURS, count), include_self=True)
        say = near.multiply(near.T) + ONE_SIDED_SAY * near
        self._say = sparse.csr_array(say / say.sum(axis=1))

    def agreed_labels(self, guesses: Array) -> tuple[Array, Array]:
        """Let look-alikes outvote a wrong guess. Gives the surest frames, and their soft labels."""
        # A log of real driving is nearly all safe, and must be left so.
        acted = guesses.mean(axis=0).max() < 2 / guesses.shape[1]
        log.info("the unlabelled frames show the activities %s", "evenly" if acted else "unevenly")
        beliefs = guesses
        for _ in range(HOPS):
            beliefs = OWN_SAY * guesses + (1 - OWN_SAY) * (self._say @ beliefs)
        if acted:
            beliefs = self._balanced(beliefs)
        classes, sureness = beliefs.argmax(axis=1), beliefs.max(axis=1)
        bars = {c: np.quantile(sureness[classes == c], 1 - KEPT_SHARE) for c in np.unique(classes)}
        kept = np.flatnonzero(sureness >= [bars[c] for c in classes])
        return kept, _shares(beliefs[kept] ** 3)

    def _balanced(self, beliefs: Array) -> Array:
        """A model errs alike on all of one driver's frames, so even out each one's activities."""
        evened = beliefs.copy()
        for driver in np.unique(self._drivers):
            rows = np.flatnonzero(self._drivers == driver)
            gains = np.ones(beliefs.shape[1])
            for _ in range(BALANCING_STEPS):
                gains = (gains / (len(gains) * evened[rows].mean(axis=0)).clip(1e-3)) ** EVENNESS
                evened[rows] = _shares(beliefs[rows] * gains)
        return evened


def _likely_drivers(points: Array) -> Array:
    """Clusters of about a driver each. A small one holds few activities, and joins the nearest."""
    clusters = KMeans(max(len(points) // FRAMES_A_DRIVER, 1), random_state=0).fit(points)
    sizes = np.bincount(clusters.labels_, minlength=clusters.n_clusters)
    return np.asarray(clusters.transform(points)[:, sizes >= 0.6 * sizes.mean()].argmin(axis=1))


def _shares(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
