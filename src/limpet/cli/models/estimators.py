"""What a Python object says about the data that it takes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from limpet.cli.models import boosters
from limpet.cli.models.loaded import LoadedModel, as_category, named, unreadable
from limpet.cli.tables import Features
from limpet.errors import InputError


class Prepared:
    """An estimator whose batches are first put in the form that it was trained on."""

    def __init__(self, estimator: Any, prepare: Callable[[Any], Any]) -> None:
        for name in ("predict", "predict_proba", "decision_function"):
            if hasattr(estimator, name):
                setattr(self, name, partial(_call, getattr(estimator, name), prepare))
        if hasattr(estimator, "classes_"):
            self.classes_ = estimator.classes_


def _call(method: Callable[[Any], Any], prepare: Callable[[Any], Any], batch: Any) -> Any:
    return method(prepare(batch))


def describe(model: Any) -> LoadedModel:
    """Wrap an object from a pickle, a skops file or a module, so that it takes frames."""
    if _is(model, "xgboost", "Booster"):
        return boosters.describe_xgboost(model)
    if _is(model, "lightgbm", "Booster"):
        return boosters.describe_lightgbm(model)
    if isinstance(model, type) or not (hasattr(model, "predict") or callable(model)):
        raise InputError(
            f"This is a {type(model).__name__!r}, not a fitted estimator or a function on a batch. "
            "Save or name the model by itself."
        )
    with unreadable("a fitted model"):
        features = _features(model)
    if features.count and not features.names:
        model = Prepared(model, _as_array)
    elif features.categories and _is_boosted(model):
        model = Prepared(model, partial(_with_categories, features))
    return LoadedModel(model, features, reads="text" if _reads_text(model) else None)


def _is(model: Any, library: str, name: str) -> bool:
    """Like `isinstance`, without importing the library."""
    kinds = type(model).__mro__
    return any(kind.__name__ == name and kind.__module__.startswith(library) for kind in kinds)


def _reads_text(step: Any) -> bool:
    if _is(step, "sklearn", "Pipeline"):
        return _reads_text(step[0])
    return _is(step, "sklearn", "CountVectorizer") or _is(step, "sklearn", "HashingVectorizer")


def _is_boosted(model: Any) -> bool:
    return _is(model, "xgboost", "XGBModel") or _is(model, "lightgbm", "LGBMModel")


def _as_array(batch: Any) -> Any:
    return np.asarray(batch) if isinstance(batch, pd.DataFrame) else batch


def _with_categories(features: Features, batch: pd.DataFrame) -> pd.DataFrame:
    frame, categories = named(batch, features), features.categories
    return frame.assign(**{name: as_category(frame[name], categories[name]) for name in categories})


def _features(model: Any) -> Features:
    if _is(model, "xgboost", "XGBModel"):
        return boosters.xgboost_features(model.get_booster())
    if _is(model, "lightgbm", "LGBMModel"):
        return boosters.lightgbm_features(model.booster_)
    if _is(model, "catboost", "CatBoost"):
        names = model.feature_names_
        if names[0] == "0":
            return Features(count=len(names))
        # CatBoost keeps only hashes of its categories.
        return Features(
            names, len(names), {names[i]: None for i in model.get_cat_feature_indices()}
        )
    names = list(getattr(model, "feature_names_in_", ()))
    count = getattr(model, "n_features_in_", None)
    return Features(names, count, _categories(model, names))


def _categories(step: Any, columns: list[str]) -> dict[str, list[Any]]:
    """The categories of each encoder that sees these columns as the file has them."""
    if hasattr(step, "best_estimator_"):
        return _categories(step.best_estimator_, columns)
    if _is(step, "sklearn", "Pipeline"):
        parts = (part for _, part in step.steps if not _is(part, "sklearn", "SimpleImputer"))
        return _categories(next(parts, None), columns)
    if _is(step, "sklearn", "ColumnTransformer"):
        return {
            name: known
            for _, part, _ in step.transformers_
            for name, known in _categories(
                part, list(getattr(part, "feature_names_in_", ()))
            ).items()
        }
    encoded = getattr(step, "categories_", ())
    if len(encoded) != len(columns):
        return {}
    return {name: known[pd.notna(known)].tolist() for name, known in zip(columns, encoded)}
