"""The Anchors paper's simulated users.

*Votes* are (explanations, rows): +1 or -1 where a user of that explanation predicts a class, and 0
where the user abstains. *Truth* is the model's own prediction for each row, as +1 or -1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

THRESHOLDS = np.linspace(0.5, 1, 101)
RANDOM_PICKS = 100


class Figures(NamedTuple):
    precision: float
    coverage: float


def lime_votes(scores: np.ndarray, threshold: float) -> np.ndarray:
    return (scores >= threshold).astype(np.int8) - (scores < 1 - threshold)


def one_at_a_time(votes: np.ndarray, truth: np.ndarray) -> Figures:
    """Means over the explanations. One that covers no row has no precision."""
    made, right = (votes != 0).sum(axis=1), (votes == truth).sum(axis=1)
    precision = np.mean(right[made > 0] / made[made > 0]) if made.any() else np.nan
    return Figures(precision, made.mean() / len(truth))


def together(votes: np.ndarray, truth: np.ndarray) -> Figures:
    """A user who has seen all these explanations, and abstains where they disagree."""
    verdict = (votes > 0).any(axis=0).astype(np.int8) - (votes < 0).any(axis=0)
    return one_at_a_time(verdict[None], truth)


def curve(votes: np.ndarray, truth: np.ndarray, picks: list, k: int) -> list[Figures]:
    """After 1 to k explanations, the means over several orders of picking."""
    means = []
    for seen in range(1, k + 1):
        each = np.array([together(votes[pick[:seen]], truth) for pick in picks])
        defined = each[each[:, 1] > 0, 0]
        means.append(Figures(defined.mean() if len(defined) else np.nan, each[:, 1].mean()))
    return means


def random_picks(count: int, k: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [rng.permutation(count)[:k] for _ in range(RANDOM_PICKS)]


def greedy_pick(votes: np.ndarray, truth: np.ndarray, k: int) -> list[int]:
    """Each time, the most rows not covered yet, less those that it gets wrong."""
    worth, uncovered, picked = (votes * truth).astype(np.float32), np.ones(len(truth), "f4"), []
    for _ in range(k):
        picked.append(int((worth @ uncovered).argmax()))
        uncovered[votes[picked[-1]] != 0] = 0
    return picked


def oracle(figures: Callable[[float], Figures], precision: float) -> float:
    """The threshold that covers most at `precision` or above; else the most precise one."""
    found = {threshold: figures(threshold) for threshold in THRESHOLDS}
    precise = [t for t, each in found.items() if each.precision >= precision]
    if precise:
        return max(precise, key=lambda t: found[t].coverage)
    return max(found, key=lambda t: np.nan_to_num(found[t].precision))
