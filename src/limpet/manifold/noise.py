"""Noise that covers its range evenly, so that fewer draws give the same weights.

A shape of noise is a table of its quantiles, with variance 1.
"""

from functools import cache

import numpy as np
from scipy.special import ndtri

BITS = 12
MOST_EVEN_AXES = 40
"""With more, some axes of a short Sobol sequence repeat one another."""

_CELLS = (np.arange(2**BITS) + 0.5) / 2**BITS
NORMAL = ndtri(_CELLS)
HOLLOW = (np.sign(_CELLS - 0.5) / 2 + 2 * _CELLS - 1) / np.sqrt(13 / 12)
"""From half a width to one and a half, either way. A tiny step says little about a slope, and a
rare long one sways it, so this gives steadier weights than `NORMAL` from as many draws."""


def kernel_draws(
    shape: np.ndarray, count: int, axes: int, kernels: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each draw, which kernel it is from, and its noise along each axis.

    Draws come in pairs, from one kernel with opposite noise. Any leading part is spread evenly.
    """
    pairs = (count + 1) // 2
    if axes <= MOST_EVEN_AXES and pairs <= 2**BITS:
        cells = _sobol()[: axes + 1, :pairs] ^ rng.integers(2**BITS, size=(axes + 1, 1))
        chosen, cells = cells[0] * kernels >> BITS, cells[1:]
    else:
        chosen = np.resize(rng.permutation(kernels), pairs)
        cells = rng.integers(2**BITS, size=(axes, pairs), dtype=np.int16)
    noise = np.empty((axes, 2 * pairs))  # by column, which NumPy is quickest on
    noise[:, ::2] = half = shape.take(cells)
    noise[:, 1::2] = -half
    return chosen.repeat(2)[:count], noise.T[:count]


@cache
def _sobol() -> np.ndarray:
    """(axes, points), as cells of a grid. XOR with a random cell moves them and keeps them even."""
    from scipy.stats import qmc

    points = qmc.Sobol(MOST_EVEN_AXES + 1, scramble=False).random_base2(BITS)
    return np.ascontiguousarray(points.T * 2**BITS, dtype=np.intp)
