"""What networks are told about a scan."""

import numpy as np

from road_context_ros.core.types import Array
from road_context_ros.io.radar_targets import RadarTargets

SLOTS = 128
MAX_TARGETS = 600
STILL, MOVING = 1.2, 3.0
"""Ground speeds in m/s: below the first a target stands, and above the second it drives."""


def slots(targets: RadarTargets) -> Array:
    """The paper's input: strength, then distance ahead, of the nearest 128 targets."""
    filled = np.zeros((2, SLOTS), np.float32)
    nearest = np.nan_to_num([targets.strength[:SLOTS], targets.x[:SLOTS]])
    filled[:, : nearest.shape[1]] = nearest
    return filled.ravel()


def features(targets: RadarTargets) -> Array:
    """Ego speed, traffic and the roadside's shape, each about 0 to 1.

    Shares and quantiles, and no strengths or counts, keep the sensor's make out of them. Left
    and right are interchangeable, and so are the two signs of Doppler.
    """
    ahead = np.flatnonzero(targets.x > 0.5 * abs(targets.y))
    chosen = ahead[:: len(ahead) // MAX_TARGETS + 1]
    x, y = targets.x[chosen], targets.y[chosen]
    approach = targets.speed[chosen] * np.hypot(x, y) / x
    measured = np.isfinite(approach)
    ego, agreeing = _densest(approach[measured], 2 * STILL)
    ground = abs(ego) - np.sign(ego or 1) * approach
    still, oncoming, alongside = ~(abs(ground) > STILL), ground < -MOVING, ground > MOVING
    side, far = abs(y[still]), x[still] > 15
    halves = [y[still] * sign > 1 for sign in (1, -1)]
    lined = sorted(_densest(side[half & far], 1.2)[1] for half in halves)
    verges = sorted(_quantile(side[half], 0.15) for half in halves)
    return np.array(
        [
            _share(measured),
            abs(ego) / 30,
            agreeing,
            _share(oncoming) ** 0.5,
            _share(alongside) ** 0.5,
            _quantile(abs(y[oncoming]), 0.3) / 10,
            _quantile(ground[alongside], 0.5) / 30,
            _quantile(abs(approach[measured]), 0.98) / 40,
            *lined,
            *(verge / 10 for verge in verges),
            *(_quantile(side, share) / 20 for share in (0.5, 0.9)),
            *(_quantile(x[still], share) / 100 for share in (0.25, 0.5, 0.9)),
            _share(side < 1.5),
            _share(side > 12),
        ],
        np.float32,
    ).clip(0, 3)


def _densest(values: Array, width: float) -> tuple[float, float]:
    """The middle of the window that holds most values, and the share that it holds."""
    if not len(values):
        return 0.0, 0.0
    values = np.sort(values)
    counts = np.searchsorted(values, values + width) - np.arange(len(values))
    first = int(counts.argmax())
    return float(np.median(values[first : first + counts[first]])), counts[first] / len(values)


def _quantile(values: Array, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))]) if len(values) else 0.0


def _share(flags: Array) -> float:
    return np.count_nonzero(flags) / max(len(flags), 1)
