"""One face for estimators, torch modules, transformers pipelines and functions."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from limpet.errors import InputError
from limpet.model.outputs import Classes, Outputs, Task, plain
from limpet.model.reading import Reading
from limpet.model.requests import Need

Method = Literal["answer", "decide", "score"]
SCORERS = ("predict_proba", "decision_function", "predict_log_proba")


@dataclass(frozen=True)
class Model:
    """The user's model: a function that answers, or a classifier that decides and scores."""

    methods: dict[Method, Callable[[Any], Any]]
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
        if isinstance(threshold, bool | str) or not np.isfinite(threshold):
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
    adapted = _recognise(model)
    names = None if class_names is None else tuple(map(str, class_names))
    classes = Classes(adapted.reading.classes.labels, names)
    return replace(adapted, reading=Reading(task or adapted.reading.task, classes))


def _recognise(model: Any) -> Model:
    if is_instance(model, "transformers", "Pipeline"):
        from limpet.model.pipelines import adapt_pipeline

        function, reading = adapt_pipeline(model)
        return Model({"answer": function}, reading)
    if is_instance(model, "torch.nn", "Module"):
        from limpet.model.modules import TorchModule

        return Model({"answer": TorchModule(model)}, Reading())
    if is_instance(model, "xgboost", "Booster"):
        return Model({"answer": model.inplace_predict}, Reading())
    if hasattr(model, "predict"):
        return _estimator(model, ("predict", *SCORERS))
    if hasattr(model, "predict_proba"):
        return _estimator(model, SCORERS)
    owner, name = getattr(model, "__self__", None), getattr(model, "__name__", None)
    if name in ("predict", *SCORERS) and getattr(owner, name, None) is not None:
        return _estimator(owner, (name,))
    if callable(model):
        return Model({"answer": model}, Reading())
    raise InputError(
        f"A {type(model).__name__} is not a model. Give a fitted estimator, a torch module, a "
        "transformers pipeline or a function from a batch of inputs to their outputs."
    )


def is_instance(model: Any, module: str, name: str) -> bool:
    """Whether `model` is a `module.name`, without importing a library that it does not use."""
    root = module.partition(".")[0]
    related = any(kind.__module__.startswith(root) for kind in type(model).__mro__)
    return related and isinstance(model, getattr(sys.modules[module], name))


def _estimator(estimator: Any, allowed: Sequence[str]) -> Model:
    offered = [name for name in allowed if hasattr(estimator, name)]
    labels = getattr(estimator, "classes_", None)
    if not (labels is not None and len(labels)) and "predict_proba" not in offered:
        task: Task | None = "regression" if _is_regressor(estimator) else None
        return Model({"answer": getattr(estimator, offered[0])}, Reading(task))
    methods: dict[Method, Callable[[Any], Any]] = {}
    if "predict" in offered:
        methods["decide"] = estimator.predict
    scorer = next((getattr(estimator, name) for name in SCORERS if name in offered), None)
    if labels is not None and np.ndim(labels[0]):  # one array of classes for each output
        if scorer and all(len(classes) == 2 for classes in labels):
            methods["score"] = PositiveScores(scorer)
        return Model(methods, Reading("multilabel"))
    if scorer:
        methods["score"] = scorer
    classes = Classes(None if labels is None else plain(np.asarray(labels)))
    return Model(methods, Reading("multilabel" if _is_multilabel(estimator) else None, classes))


def _is_regressor(estimator: Any) -> bool:
    if hasattr(estimator, "__sklearn_tags__"):
        return bool(estimator.__sklearn_tags__().estimator_type == "regressor")
    return getattr(estimator, "_estimator_type", None) == "regressor"


def _is_multilabel(estimator: Any) -> bool:
    final = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    logistic = getattr(final, "out_activation_", None) == "logistic"
    return bool(getattr(final, "multilabel_", False) or (logistic and final.n_outputs_ > 1))


@dataclass(frozen=True)
class PositiveScores:
    """scikit-learn scores several labels as a list of (n, 2) arrays; this makes one (n, k)."""

    scorer: Callable[[Any], Any]

    def __call__(self, batch: Any) -> Any:
        scores = self.scorer(batch)
        return np.column_stack([s[:, -1] for s in scores]) if isinstance(scores, list) else scores
