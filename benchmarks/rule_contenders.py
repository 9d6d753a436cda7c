"""The contenders that find anchors on tables. Each gets the training rows and `predict`."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.measure import Run, measure
from benchmarks.rule_audit import PRECISION
from benchmarks.tasks import Task, load_task


def contender(build: Callable, **options: Any) -> Callable[[str, int], Run]:
    def run(task_name: str, rows: int) -> Run:
        task = load_task(task_name)
        return measure(partial(build, task, **options), task.model.predict, task.test[:rows])

    return run


def limpet_explainer(task: Task, model: Callable, seed: int = 0) -> Any:
    import limpet

    return limpet.TabularExplainer(
        model,
        task.train,
        categorical=task.categories,
        feature_names=task.feature_names,
        random_state=seed,
        progress=False,
    )


def limpet_anchors(task: Task, model: Callable, **options: Any) -> tuple[Callable, Callable]:
    return partial(
        limpet_explainer(task, model).anchor, precision=PRECISION, **options
    ), read_limpet


def read_limpet(x: np.ndarray, anchor: Any) -> dict:
    conditions = anchor.to_dict()["conditions"]
    return {"x": x, "conditions": conditions, "claimed": anchor.status == "certified"}


def alibi(task: Task, model: Callable, **options: Any) -> tuple[Callable, Callable]:
    from alibi.explainers import AnchorTabular

    class Explainer(AnchorTabular):
        # Both peers return rounded text, so note the exact rule before it is put in words.
        def add_names_to_exp(self, explanation: dict) -> None:
            explanation["bins"] = [
                (self.enc2feat_idx[each], self.ord_lookup.get(each))
                for each in explanation["feature"]
            ]
            super().add_names_to_exp(explanation)

    def read(x: np.ndarray, result: Any) -> dict:
        return _peer_answer(task, x, result.raw["bins"], result.precision)

    logging.getLogger("alibi").setLevel(logging.ERROR)  # the table counts the rules it gives up on
    explainer = Explainer(model, task.feature_names, task.categories, seed=0).fit(task.train)
    return partial(explainer.explain, threshold=PRECISION, **options), read


def anchor_exp(task: Task, model: Callable) -> tuple[Callable, Callable]:
    from anchor.anchor_tabular import AnchorTabularExplainer

    class Explainer(AnchorTabularExplainer):
        def add_names_to_exp(self, x: np.ndarray, explanation: dict, mapping: dict) -> None:
            explanation["predicates"] = [mapping[each] for each in explanation["feature"]]
            super().add_names_to_exp(x, explanation, mapping)

    def read(x: np.ndarray, result: Any) -> dict:
        bins = [
            (column, {each for each in range(4) if (each <= bound) == (sign == "leq")})
            for column, sign, bound in result.exp_map["predicates"]
        ]
        return _peer_answer(task, x, bins, result.precision())

    np.random.seed(0)  # noqa: NPY002 - it draws from the global stream
    explainer = Explainer(task.class_names, task.feature_names, task.train, task.categories)
    return partial(explainer.explain_instance, classifier_fn=model, threshold=PRECISION), read


def _peer_answer(task: Task, x: np.ndarray, bins: list[tuple], precision: float) -> dict:
    """A peer's predicate keeps x's category, or a set of a column's quartile bins."""
    conditions = []
    for column in sorted({column for column, _ in bins}):
        if column in task.categories:
            condition = {"values": [x[column]]}
        else:
            kept = set.intersection(*(each for owner, each in bins if owner == column))
            cuts = np.unique(np.percentile(task.train[:, column], [25, 50, 75]))
            edges = dict(enumerate(cuts))
            condition = {"low": edges.get(min(kept) - 1), "high": edges.get(max(kept))}
        conditions.append({"feature": task.feature_names[column], **condition})
    return {"x": x, "conditions": conditions, "claimed": precision >= PRECISION}
