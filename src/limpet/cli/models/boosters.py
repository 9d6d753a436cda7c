"""XGBoost's and LightGBM's own files, as callables on frames.

Neither stores class labels, so the classes are 0, 1, 2... in the order of training.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from limpet.cli.models.loaded import LoadedModel, as_category, as_numbers, named, unreadable
from limpet.cli.tables import Features
from limpet.errors import InputError, require
from limpet.model.boosters import XGBOOST_LINKS, lightgbm_task
from limpet.model.outputs import Task

WRAP_IT = "Wrap the model in a function that prepares its columns, and give module:function."


@dataclass(frozen=True)
class Boosted:
    """A booster that takes a frame, and gives a score for each class or one number."""

    score: Callable[[np.ndarray], np.ndarray]
    features: Features
    task: Task | None

    def __call__(self, batch: Any) -> np.ndarray:
        columns = [self._encode(column) for _, column in named(batch, self.features).items()]
        scores = self.score(np.column_stack(columns))
        if self.task == "classification" and scores.ndim == 1:
            return np.column_stack([1 - scores, scores])
        return scores

    def _encode(self, column: pd.Series) -> np.ndarray:
        if column.name not in self.features.categories:
            return as_numbers(column)
        codes = as_category(column, self.features.categories[column.name]).codes
        return np.where(codes < 0, np.nan, codes)


def load_xgboost(path: Path) -> LoadedModel:
    xgboost = require("xgboost", "models")
    with unreadable("an XGBoost model"):
        booster = xgboost.Booster(model_file=bytearray(path.read_bytes()))
    return describe_xgboost(booster)


def describe_xgboost(booster: Any) -> LoadedModel:
    learner = json.loads(booster.save_config())["learner"]
    if int(learner["learner_model_param"]["num_target"]) > 1:
        raise InputError(f"The model predicts several targets, and limpet explains one. {WRAP_IT}")
    objective, estimator = learner["objective"]["name"], booster.attr("scikit_learn") or ""
    classifies = objective.startswith(("binary:", "multi:")) or "classifier" in estimator
    task: Task = "classification" if classifies else "regression"
    # After early stopping, XGBoost's estimators use the best round and a bare booster uses all.
    rounds = int(booster.attr("best_iteration") or -1) + 1 if estimator else 0
    features = xgboost_features(booster)
    score = partial(_xgboost_scores, booster, objective, rounds)
    return LoadedModel(Boosted(score, features, task), features, task)


def _xgboost_scores(booster: Any, objective: str, rounds: int, matrix: np.ndarray) -> np.ndarray:
    from xgboost import DMatrix

    link = XGBOOST_LINKS.get(objective)
    data = DMatrix(matrix, feature_names=booster.feature_names, feature_types=booster.feature_types)
    scores = booster.predict(data, output_margin=link is not None, iteration_range=(0, rounds))
    return link(scores) if link else scores


def xgboost_features(booster: Any) -> Features:
    names, categories = booster.feature_names or (), {}
    if names and "c" in (booster.feature_types or ()):
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
        stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc")
        if not stored:
            raise InputError(f"XGBoost before 3.1 did not save the names of categories. {WRAP_IT}")
        categories = {
            name: _xgboost_categories(name, entry)
            for name, kind, entry in zip(names, booster.feature_types, stored)
            if kind == "c"
        }
    return Features(names, booster.num_features(), categories)


def _xgboost_categories(name: str, entry: dict[str, list[int]]) -> list[Any]:
    if "offsets" not in entry:
        return entry["values"]
    # XGBoost 3.2 counts characters but stores bytes, which garbles all names past such a one.
    if not all(0 <= byte < 128 for byte in entry["values"]):
        raise InputError(
            f"XGBoost does not reliably save categories beyond ASCII, as {name!r} has. {WRAP_IT}"
        )
    text = bytes(entry["values"]).decode()
    return [text[start:end] for start, end in pairwise(entry["offsets"])]


def load_lightgbm(path: Path) -> LoadedModel:
    lightgbm = require("lightgbm", "models")
    with unreadable("a LightGBM model"):
        text = path.read_text("utf-8")
        if "end of trees" not in text:  # LightGBM would end the process
            raise EOFError("the file is cut short")
        booster = lightgbm.Booster(model_str=text)
    return describe_lightgbm(booster)


def describe_lightgbm(booster: Any) -> LoadedModel:
    features, task = lightgbm_features(booster), lightgbm_task(booster)
    return LoadedModel(Boosted(booster.predict, features, task), features, task)


def lightgbm_features(booster: Any) -> Features:
    names, stored = booster.feature_name(), booster.pandas_categorical or []
    if names == [f"Column_{position}" for position in range(len(names))]:
        return Features(count=len(names))
    # The lists of categories are saved in column order, but without their columns' names.
    saved = re.search(r"\[categorical_feature: (.*)]", booster.model_to_string(num_iteration=1))
    declared = saved[1].split(",") if saved else []
    columns = [name for position, name in enumerate(names) if str(position) in declared]
    if stored and len(columns) != len(stored):
        raise InputError(
            "LightGBM did not save which columns its categories belong to, "
            f"as happens with ordered ones. {WRAP_IT}"
        )
    return Features(names, len(names), dict(zip(columns, stored)), underscored=True)
