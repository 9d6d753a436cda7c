"""Sets of masks that tell segments' effects apart better than random ones do."""

import numpy as np

FADING = 0.25
"""How much less an interaction is expected to matter for each further unit in it."""


def balanced_masks(bits: int, units: int, rng: np.random.Generator) -> np.ndarray:
    """2 ** bits masks, each as likely as any other: a fractional factorial design.

    A unit's column is the parity of some bits of the row's number. It gets the bits that are least
    mixed up with the effects and interactions of the units before it.

    >>> signs = 2 * balanced_masks(4, 9, np.random.default_rng(0)) - 1
    >>> bool((signs.T @ signs == 16 * np.eye(9)).all())
    True
    """
    rows = np.arange(2**bits)
    mixed_up = (rows == 0).astype(float)
    chosen: list[int] = []
    for _ in range(units):
        unused = np.setdiff1d(rows[1:], chosen)
        order = rng.permutation(unused)
        chosen.append(order[mixed_up[order].argmin()])
        mixed_up = mixed_up + FADING * mixed_up[rows ^ chosen[-1]]
    digits = (rows[:, None] >> np.arange(bits)) & 1
    parities = rng.permutation(digits) @ digits[chosen].T + rng.integers(2, size=units)
    return np.asarray(parities % 2 == 1)
