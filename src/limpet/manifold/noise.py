"""Normal noise that covers its range evenly, so that fewer draws give the same weights."""

from functools import cache

import numpy as np
from scipy.special import ndtri

BITS = 12
QUANTILES = ndtri((np.arange(2**BITS) + 0.5) / 2**BITS)
MOST_EVEN_AXES = 40
"""With more, some axes of a short Sobol sequence repeat one another."""


def kernel_draws(
    count: int, axes: int, kernels: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each draw, which kernel it is from and its standard normal noise.

    Draws come in pairs, from one kernel with opposite noise. Any leading part is spread evenly.
    """
    pairs = (count + 1) // 2
    if axes <= MOST_EVEN_AXES and pairs <= 2**BITS:
        cells = _sobol()[:pairs, : axes + 1] ^ rng.integers(2**BITS, size=axes + 1)
        chosen, half = cells[:, 0] * kernels >> BITS, QUANTILES[cells[:, 1:]]
    else:
        chosen = np.resize(rng.permutation(kernels), pairs)
        half = rng.standard_normal((pairs, axes))
    noise = np.concatenate([half, -half], axis=1).reshape(2 * pairs, axes)
    return chosen.repeat(2)[:count], noise[:count]


@cache
def _sobol() -> np.ndarray:
    """Points as cells of a grid. XOR with a random cell moves them and keeps them even."""
    from scipy.stats import qmc

    points = qmc.Sobol(MOST_EVEN_AXES + 1, scramble=False).random_base2(BITS)
    return np.asarray(points * 2**BITS, dtype=np.intp)
