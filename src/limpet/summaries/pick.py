"""The greedy pick that both kinds of summary share."""

from collections.abc import Sequence

import numpy as np


def pick(covers: Sequence[np.ndarray], worth: Sequence[np.ndarray], k: int) -> list[int]:
    """Up to `k` candidates, each the one whose items, not covered yet, are worth most.

    Candidate i covers the items `covers[i]`, and `worth[i]` says what each counts for.

    >>> covers = [np.array([0, 1, 2]), np.array([1, 2]), np.array([3])]
    >>> pick(covers, [np.ones(len(items)) for items in covers], 3)
    [0, 2]
    """
    uncovered = np.ones(max((items.max(initial=0) for items in covers), default=0) + 1, dtype=bool)
    picked: list[int] = []
    while len(picked) < k:
        gains = [values[uncovered[items]].sum() for items, values in zip(covers, worth)]
        if max(gains, default=0) <= 0:
            break
        picked.append(int(np.argmax(gains)))
        uncovered[covers[picked[-1]]] = False
    return picked


def coverage_curve(covers: Sequence[np.ndarray], worth: np.ndarray) -> tuple[float, ...]:
    """The share of all items' `worth` that is covered, as each candidate joins."""
    covered, curve = np.zeros(len(worth), dtype=bool), []
    for items in covers:
        covered[items] = True
        curve.append(float(worth[covered].sum() / worth.sum()))
    return tuple(curve)
