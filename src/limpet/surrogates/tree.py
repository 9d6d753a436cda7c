"""The tree local model: a few if-then rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.rounding import roundest
from limpet.surrogates.evidence import Evidence, Fit, LocalModel, floats
from limpet.values import Value

DEPTH = 3
SMALLEST_LEAF = 0.02
LEAST_GAIN = 0.005
"""The share of the scores' variance that a split must explain to be worth reading."""

Path = dict[int, tuple[float, float]]
"""For each term on the way to a leaf, (low, high): low < term ≤ high."""


@dataclass(frozen=True)
class TreeNode(Value):
    value: float
    """The mean score of the neighbours that reach it."""
    share: float
    """Of all neighbours."""
    term: int | None = None
    cut: float = 0.0
    children: tuple["TreeNode", ...] = ()
    """None for a leaf; otherwise the node for term ≤ cut, then the one for the rest."""

    def leaves(self, path: Path) -> Iterator[tuple[Path, "TreeNode"]]:
        if self.term is None:
            yield path, self
            return
        low, high = path.get(self.term, (-np.inf, np.inf))
        for child, span in zip(self.children, [(low, self.cut), (self.cut, high)]):
            yield from child.leaves({**path, self.term: span})


@dataclass(frozen=True)
class TreeFit(Fit):
    root: TreeNode
    origin: tuple[float, ...]

    def predict(self, offsets: np.ndarray) -> np.ndarray:
        values = np.empty(len(offsets))
        for path, leaf in self.root.leaves({}):
            values[self.follows(path, offsets)] = leaf.value
        return values

    def follows(self, path: Path, offsets: np.ndarray) -> np.ndarray:
        inside = np.ones(len(offsets), dtype=bool)
        for term, (low, high) in path.items():
            own = self.origin[term]
            inside &= (low - own < offsets[:, term]) & (offsets[:, term] <= high - own)
        return inside


class Tree(LocalModel):
    name = "tree"

    def fit(self, evidence: Evidence) -> TreeFit:
        origin = floats(evidence.origin)
        if not len(evidence) or not evidence.variation:
            return TreeFit((0.0,) * len(origin), TreeNode(evidence.level, 1.0), origin)
        from sklearn.tree import DecisionTreeRegressor

        # scikit-learn splits in single precision, with fixed tolerances: give it unit scales.
        terms = (evidence.offsets / np.where(evidence.spread, evidence.spread, np.inf)).astype("f4")
        tree = DecisionTreeRegressor(
            max_depth=DEPTH,
            min_samples_leaf=SMALLEST_LEAF,
            min_impurity_decrease=LEAST_GAIN,
            random_state=0,
        ).fit(terms, (evidence.scores - evidence.level) / evidence.variation)
        root = _copy(tree.tree_, 0, terms, evidence, np.arange(len(evidence)))
        return TreeFit(floats(tree.feature_importances_), root, origin)


def _copy(
    tree: Any, index: int, terms: np.ndarray, evidence: Evidence, rows: np.ndarray
) -> TreeNode:
    """A node, with a round cut. Its value and share are those of the rule as it is printed."""
    value, share = float(evidence.scores[rows].mean()), len(rows) / len(evidence)
    term = int(tree.feature[index])
    if term < 0:
        return TreeNode(value, share)
    column = evidence.offsets[rows, term] + evidence.origin[term]
    cut = _round_cut(column, int((terms[rows, term] <= tree.threshold[index]).sum()))
    below = column <= cut
    sides = [(tree.children_left[index], rows[below]), (tree.children_right[index], rows[~below])]
    children = tuple(_copy(tree, child, terms, evidence, part) for child, part in sides)
    return TreeNode(value, share, term, cut, children)


def _round_cut(column: np.ndarray, below: int) -> float:
    """The roundest number with about `below` of the values under it."""
    slack = min(len(column) // 200, below - 1, len(column) - below - 1)
    low, high = np.sort(column)[[below - 1 - slack, below + slack]]
    margin = (high - low) * 1e-6  # a value that lay on the cut could fall to either side
    cut = float(roundest(low + margin, high - margin))
    return float(np.floor(cut)) if (column % 1 == 0).all() else cut
