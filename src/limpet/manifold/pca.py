"""Principal components of plain arrays."""

import numpy as np

from limpet.errors import InputError


def principal_axes(points: np.ndarray, components: int | float) -> np.ndarray:
    """The leading axes of centred points, as columns: a count of them, or as many as explain
    that share of the variance."""
    if components > points.shape[1] and isinstance(components, int):
        raise InputError(
            f"components is {components}, but the data has {points.shape[1]} numeric features. "
            "Give at most that many, or a share of the variance, such as 0.99."
        )
    if not points.any():
        return np.zeros((points.shape[1], 0))
    if len(points) < points.shape[1]:
        _, sizes, rows = np.linalg.svd(points, full_matrices=False)
        power, axes = sizes**2, rows.T
    else:
        power, axes = np.linalg.eigh(points.T @ points)
        power, axes = power[::-1].clip(0), axes[:, ::-1]
    if not isinstance(components, int):
        components = int(np.searchsorted(power.cumsum(), components * power.sum() * (1 - 1e-9))) + 1
    return np.ascontiguousarray(axes[:, :components])
