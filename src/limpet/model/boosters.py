"""The bare boosters of XGBoost, LightGBM and CatBoost. Their objective says what they predict."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from scipy.special import expit, softmax

from limpet.model.estimators import METHODS, Methods, adapt_estimator
from limpet.model.outputs import Classes, Task
from limpet.model.reading import Reading

XGBOOST_LINKS = {"multi:softmax": partial(softmax, axis=1), "binary:logitraw": expit}
"""These objectives predict labels or logits. The link turns their margins into probabilities."""


def adapt_xgboost(booster: Any) -> tuple[Methods, Reading]:
    learner = json.loads(booster.save_config())["learner"]
    objective, sizes = learner["objective"]["name"], learner["learner_model_param"]
    if not objective.startswith(("binary:", "multi:")):
        return {"answer": booster.inplace_predict}, Reading("regression")
    score = booster.inplace_predict
    if objective in XGBOOST_LINKS:
        score = Linked(partial(score, predict_type="margin"), XGBOOST_LINKS[objective])
    if int(sizes["num_target"]) > 1:
        return {"score": score}, Reading("multilabel")
    return {"score": score}, _numbered(int(sizes["num_class"]))


def adapt_lightgbm(booster: Any) -> tuple[Methods, Reading]:
    if lightgbm_task(booster) == "classification":
        return {"score": booster.predict}, _numbered(booster.num_model_per_iteration())
    return {"answer": booster.predict}, Reading(lightgbm_task(booster))


def lightgbm_task(booster: Any) -> Task | None:
    """None for a custom objective, which is not saved."""
    objective = booster.dump_model(num_iteration=1).get("objective", "").split(" ")[0]
    if objective in ("binary", "cross_entropy") or booster.num_model_per_iteration() > 1:
        return "classification"
    return "regression" if objective else None


def adapt_catboost(model: Any) -> tuple[Methods, Reading]:
    if hasattr(model, "predict_proba") or model.classes_ is None or not len(model.classes_):
        methods, reading = adapt_estimator(model, METHODS)
        return methods, Reading("regression") if "answer" in methods else reading
    # The base class predicts margins unless it is told otherwise.
    score = partial(model.predict, prediction_type="Probability")
    return {"score": score}, adapt_estimator(model, METHODS)[1]


def _numbered(classes: int) -> Reading:
    return Reading(None, Classes(tuple(range(max(classes, 2)))))


@dataclass(frozen=True)
class Linked:
    margins: Callable[[Any], Any]
    link: Callable[[Any], Any]

    def __call__(self, batch: Any) -> Any:
        return self.link(self.margins(batch))
