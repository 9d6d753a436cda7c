"""Reading estimators in the style of scikit-learn, those of the boosting libraries included."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from limpet.errors import InputError
from limpet.model.outputs import Classes, Task, plain
from limpet.model.reading import Reading

Method = Literal["answer", "decide", "score"]
Methods = dict[Method, Callable[[Any], Any]]
CUTS = {"predict_proba": 0.5, "decision_function": 0.0, "predict_log_proba": math.log(0.5)}
"""The methods that give scores, best first, and where a lone score of each turns positive."""
METHODS = ("predict", *CUTS)


def adapt_estimator(estimator: Any, allowed: Sequence[str]) -> tuple[Methods, Reading]:
    """Use the best of the `allowed` methods. They cannot be tried, so attributes must tell."""
    offered = [name for name in allowed if hasattr(estimator, name)]
    kind, labels = _kind(estimator), _labels(estimator)
    if labels is None and "predict_proba" not in offered:
        task: Task | None = "regression" if kind == "regressor" else None
        return {"answer": getattr(estimator, offered[0])}, Reading(task)
    methods: Methods = {"decide": estimator.predict} if "predict" in offered else {}
    if _scores_pairs(estimator, labels):
        offered = [name for name in offered if name != "decision_function"]
    scorer = next((name for name in CUTS if name in offered), None)
    cut = CUTS[scorer or "predict_proba"]
    if labels is not None and np.ndim(labels[0]):  # one array of classes for each output
        if all(plain(classes) == (0, 1) for classes in labels):
            methods |= {"score": PositiveScores(getattr(estimator, scorer))} if scorer else {}
            return methods, Reading("multilabel", cut=cut)
        if methods:
            return {"answer": estimator.predict}, Reading("structured")
    elif scorer:
        methods["score"] = getattr(estimator, scorer)
    if not methods:
        raise InputError(
            f"The {allowed[0]} of this model does not give one score for each class. Give the "
            "estimator itself."
        )
    if _is_multilabel(_innermost(estimator)):
        return methods, Reading("multilabel", cut=cut)
    return methods, Reading(None, Classes(None if labels is None else plain(labels)), cut=cut)


def _kind(estimator: Any) -> str | None:
    try:
        kind: str | None = estimator.__sklearn_tags__().estimator_type
    except AttributeError:  # also from a mixin that is used without BaseEstimator
        kind = getattr(estimator, "_estimator_type", None)
    return kind


def _labels(estimator: Any) -> Any:
    if _kind(estimator) == "outlier_detector":
        return [-1, 1]
    labels = getattr(estimator, "classes_", None)
    return list(labels) if labels is not None and len(labels) else None


def _innermost(estimator: Any) -> Any:
    """The estimator that decides, inside pipelines and searches."""
    if hasattr(estimator, "steps"):
        return _innermost(estimator.steps[-1][1])
    inner = getattr(estimator, "best_estimator_", None)
    return estimator if inner is None else _innermost(inner)


def _scores_pairs(estimator: Any, labels: Any) -> bool:
    """Whether decision_function has a column for each pair of classes, as an SVC's may."""
    shape = getattr(_innermost(estimator), "decision_function_shape", None)
    return shape == "ovo" and labels is not None and len(labels) > 2


def _is_multilabel(estimator: Any) -> bool:
    """These estimators' `classes_` look like those of one label."""
    if hasattr(estimator, "get_booster") and estimator.__sklearn_is_fitted__():
        learner = json.loads(estimator.get_booster().save_config())["learner"]
        return int(learner["learner_model_param"]["num_target"]) > 1
    if hasattr(estimator, "get_all_params") and estimator.is_fitted():
        loss = estimator.get_all_params()["loss_function"]
        return bool(loss.startswith(("MultiLogloss", "MultiCrossEntropy")))
    binarizers = (getattr(estimator, n, None) for n in ("label_binarizer_", "_label_binarizer"))
    return any(getattr(each, "y_type_", "").startswith("multilabel") for each in binarizers)


@dataclass(frozen=True)
class PositiveScores:
    """scikit-learn scores several labels as a list of (n, 2) arrays; this makes one (n, k)."""

    scorer: Callable[[Any], Any]

    def __call__(self, batch: Any) -> Any:
        scores = self.scorer(batch)
        return np.column_stack([s[:, -1] for s in scores]) if isinstance(scores, list) else scores
