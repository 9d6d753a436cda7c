"""skops files, which load without --trust if nothing in them can run code.

skops distrusts three types that ordinary scikit-learn models hold. `numpy.dtype` is only missing
from its list: it is rebuilt from an empty array, with pickles off. The two kinds of tree run no
code either, but scikit-learn follows the indices in their nodes unchecked, so a bad one can crash
the process. Those indices are checked here, before any prediction.
"""

import io
import json
import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from limpet.cli.models.loaded import unreadable
from limpet.errors import InputError, require

# Each is harmless only as its own loader builds it, and a file can name any loader.
LOADERS = {
    "numpy.dtype": {"DTypeNode"},
    "sklearn.tree._tree.Tree": {"TreeNode"},
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor": {"ObjectNode"},
}
REMEDY = "If you trust whoever made the file, add --trust."


def load_skops(path: Path, trust: bool) -> Any:
    skops = require("skops.io", "models")
    with unreadable("a skops file"):
        data = path.read_bytes()
        untrusted = skops.get_untrusted_types(data=data)
        if not trust and (doubtful := _doubtful(untrusted, data)):
            raise InputError(
                f"skops cannot vouch for these parts of the file: {', '.join(doubtful)}. "
                f"They could run code or crash the program. {REMEDY}"
            )
        model = skops.loads(data, trusted=untrusted)
        if not trust and set(untrusted) - {"numpy.dtype"} and not _trees_are_sound(model):
            raise InputError(
                "Its trees are damaged, or of a kind that limpet cannot check, "
                f"so they could crash the program. {REMEDY}"
            )
    return model


def _doubtful(untrusted: list[str], data: bytes) -> list[str]:
    loaders: dict[str, set[str]] = {name: set() for name in untrusted}

    def note(node: dict[str, Any]) -> None:
        name = f"{node.get('__module__')}.{node.get('__class__')}"
        if name in loaders and node.get("__loader__") != "CachedNode":
            loaders[name].add(str(node.get("__loader__")))

    json.loads(zipfile.ZipFile(io.BytesIO(data)).read("schema.json"), object_hook=note)
    return [name for name in untrusted if loaders[name] != LOADERS.get(name)]


class _Parts(pickle.Pickler):
    """Finds every object in a model, by the walk that saving it would take."""

    def __init__(self, model: Any) -> None:
        super().__init__(io.BytesIO())
        self.found: dict[int, Any] = {}
        self.dump(model)

    def reducer_override(self, part: Any) -> Any:
        self.found[id(part)] = part
        is_tree = type(part).__name__ == "Tree"  # even reading a bad one is unsafe
        return (tuple, ()) if is_tree else NotImplemented

    def of(self, kind: Any) -> list[Any]:
        return [part for part in self.found.values() if isinstance(part, kind)]


def _trees_are_sound(model: Any) -> bool:
    from sklearn.ensemble._gb import BaseGradientBoosting
    from sklearn.ensemble._hist_gradient_boosting.gradient_boosting import BaseHistGradientBoosting
    from sklearn.tree import BaseDecisionTree

    parts = _Parts(model)
    checks = {
        BaseDecisionTree: _tree_is_sound,
        BaseGradientBoosting: _stages_are_sound,
        BaseHistGradientBoosting: _histogram_trees_are_sound,
    }
    # An attribute that hides a method could turn off the estimator's own check of its input.
    return all(
        not any(callable(getattr(type(part), name, None)) for name in vars(part)) and sound(part)
        for kind, sound in checks.items()
        for part in parts.of(kind)
    )


def _tree_is_sound(estimator: Any) -> bool:
    if (tree := getattr(estimator, "tree_", None)) is None:  # an ensemble's unfitted template
        return True
    if type(tree).__name__ != "Tree" or not 0 < tree.node_count == tree.capacity:
        return False
    left, right = tree.children_left, tree.children_right
    in_bounds = _nodes_are_sound(left != -1, left, right, tree.feature, estimator.n_features_in_)
    return in_bounds and tree.value.size > 0


def _stages_are_sound(booster: Any) -> bool:
    """Gradient boosting goes to its trees' nodes directly, and adds to a column for each."""
    if (stages := getattr(booster, "estimators_", None)) is None:
        return True
    width = booster.n_features_in_
    return (
        all(type(tree).__name__ == "DecisionTreeRegressor" for tree in stages.flat)
        and all(tree.tree_ is not None and tree.n_features_in_ == width for tree in stages.flat)
        and (booster.init_ == "zero" or type(booster.init_).__module__ == "sklearn.dummy")
        and booster._raw_predict_init(np.zeros((2, width))).shape == (2, stages.shape[1])
    )


def _histogram_trees_are_sound(booster: Any) -> bool:
    """Splits on categories index further tables, which are not checked."""
    trees = [tree.nodes for stage in getattr(booster, "_predictors", ()) for tree in stage]
    return getattr(booster, "_preprocessor", None) is None and all(
        not nodes["is_categorical"].any()
        and _nodes_are_sound(
            nodes["is_leaf"] == 0,
            nodes["left"],
            nodes["right"],
            nodes["feature_idx"],
            booster.n_features_in_,
        )
        for nodes in trees
    )


def _nodes_are_sound(
    splits: np.ndarray, left: np.ndarray, right: np.ndarray, feature: np.ndarray, width: int
) -> bool:
    """Each split reads a real column and leads to later nodes, so every path ends in a leaf."""
    count, own = len(splits), np.arange(len(splits))
    onward = (own < left) & (left < count) & (own < right) & (right < count)
    return count > 0 and bool((onward & (feature >= 0) & (feature < width))[splits].all())
