"""The Kalman update, for many small filters at once."""

import math

import numpy as np

from road_context_ros.core.types import Array


def kalman_update(
    states: Array,
    covariances: Array,
    errors: Array,
    jacobian: Array,
    variances: Array,
    outlier: float = math.inf,
) -> tuple[Array, Array]:
    """Correct N states by NxM innovations, of which the NaN ones were not measured.

    An innovation beyond `outlier` standard deviations counts as if it were just that many.
    """
    known = np.isfinite(errors)
    errors, jacobian = np.where(known, errors, 0), jacobian * known[..., np.newaxis]
    shared = jacobian @ covariances
    innovation = shared @ jacobian.transpose(0, 2, 1)
    diagonal = np.einsum("nii->ni", innovation)
    diagonal[:] = np.maximum(diagonal + np.where(known, variances, 1), (errors / outlier) ** 2)
    gains = np.linalg.solve(innovation, shared).transpose(0, 2, 1)
    covariances = covariances - gains @ shared
    moved = states + (gains @ errors[..., np.newaxis])[..., 0]
    return moved, (covariances + covariances.transpose(0, 2, 1)) / 2
