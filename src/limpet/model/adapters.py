"""One face for estimators, boosters, torch modules, pipelines, ONNX sessions and functions."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, get_args

import numpy as np

from limpet.errors import InputError
from limpet.model.boosters import adapt_catboost, adapt_lightgbm, adapt_xgboost
from limpet.model.estimators import CUTS, METHODS, Method, Methods, adapt_estimator
from limpet.model.outputs import Classes, Outputs, Task
from limpet.model.pipelines import adapt_pipeline
from limpet.model.reading import Reading
from limpet.model.requests import Need
from limpet.model.sessions import adapt_session


@dataclass(frozen=True)
class Model:
    """The user's model: a function that answers, or a classifier that decides and scores."""

    methods: Methods
    reading: Reading

    def methods_for(self, need: Need) -> tuple[Method, ...]:
        if len(self.methods) == 1:
            return tuple(self.methods)
        if need == "scores" or self.reading.threshold is not None:
            return ("score",)
        return ("decide",) if need == "decisions" else ("decide", "score")

    def read(self, answers: dict[Method, np.ndarray]) -> Outputs:
        if "answer" in answers:
            return self.reading.answer(answers["answer"])
        if "decide" in answers:
            return self.reading.decided(answers["decide"], answers.get("score"))
        return self.reading.scored(answers["score"])

    def with_threshold(self, threshold: float | None) -> "Model":
        if threshold is None:
            return self
        if isinstance(threshold, bool) or not (
            isinstance(threshold, Real) and abs(threshold) < np.inf
        ):
            raise InputError(f"threshold must be a finite number, not {threshold!r}.")
        if set(self.methods) == {"decide"}:
            raise InputError(
                "threshold needs scores, but the model gives only labels. Give the estimator "
                "itself, with predict_proba or decision_function, or leave out threshold."
            )
        return replace(self, reading=replace(self.reading, threshold=float(threshold)))


def adapt(model: Any, task: Task | None, class_names: Sequence[Any] | None) -> Model:
    """Wrap the user's model, without calling it."""
    if task not in (None, *get_args(Task)):
        raise InputError(f"task cannot be {task!r}. Choose one of {', '.join(get_args(Task))}.")
    if isinstance(class_names, str | dict | set):
        raise InputError("class_names must be a list, in the model's own order of classes.")
    methods, reading = _recognise(model)
    if task in ("regression", "structured") and "answer" not in methods:
        methods = {"answer": methods.get("decide") or methods["score"]}
    names = None if class_names is None else tuple(map(str, class_names))
    classes = Classes(reading.classes.labels, names)
    return Model(methods, replace(reading, task=task or reading.task, classes=classes))


def _recognise(model: Any) -> tuple[Methods, Reading]:
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class, not a model. Make one, and fit it first.")
    if is_instance(model, "transformers", "Pipeline"):
        function, reading = adapt_pipeline(model)
        return {"answer": function}, reading
    if is_instance(model, "torch.nn", "Module"):
        from limpet.model.modules import TorchModule

        return {"answer": TorchModule(model)}, Reading()
    for module, name, adapter in (
        ("xgboost", "Booster", adapt_xgboost),
        ("lightgbm", "Booster", adapt_lightgbm),
        ("catboost", "CatBoost", adapt_catboost),
        ("onnxruntime", "InferenceSession", adapt_session),
    ):
        if is_instance(model, module, name):
            return adapter(model)
    if hasattr(model, "predict") or hasattr(model, "predict_proba"):
        return adapt_estimator(model, METHODS if hasattr(model, "predict") else tuple(CUTS))
    owner, method = getattr(model, "__self__", None), getattr(model, "__name__", "")
    if method in METHODS and getattr(owner, method, None) is not None:
        if is_instance(owner, "xgboost", "Booster"):  # its predict takes only a DMatrix
            return adapt_xgboost(owner)
        return adapt_estimator(owner, (method,))
    if callable(model):
        return {"answer": model}, Reading()
    raise InputError(
        f"A {type(model).__name__} is not a model. Give a fitted estimator, a torch module, a "
        "transformers pipeline or a function from a batch of inputs to their outputs."
    )


def is_instance(model: Any, module: str, name: str) -> bool:
    """Whether `model` is a `module.name`, without importing a library that it does not use."""
    root = module.partition(".")[0]
    related = any(kind.__module__.partition(".")[0] == root for kind in type(model).__mro__)
    return related and isinstance(model, getattr(sys.modules[module], name))
