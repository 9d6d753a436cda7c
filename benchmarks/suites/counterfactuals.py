"""Three counterfactuals for each row, with one feature frozen.

Distance sums the changes in standard deviations, 1 for a category. Strangeness is the distance to
the nearest training row (one-hot, scaled), over that of the explained rows.
"""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from benchmarks.measure import Explanation, Run, measure
from benchmarks.report import Goal, ratio
from benchmarks.rule_contenders import limpet_explainer
from benchmarks.tasks import Task, load_task

FROZEN = {"adult-gbt": "age", "lending-gbt": "annual_inc"}
TASKS = list(FROZEN)
ROWS = 10
WANTED = 3


def limpet_counterfactuals(task: Task, model: Callable) -> tuple[Callable, Callable]:
    explainer = limpet_explainer(task, model)
    explain = partial(explainer.counterfactuals, n=WANTED, frozen=[FROZEN[task.name]])
    return explain, lambda x, result: np.asarray(result.examples, dtype=float)


def dice(task: Task, model: Callable, frozen: str | None = None) -> tuple[Callable, Callable]:
    import random

    import dice_ml
    from raiutils.exceptions import UserConfigValidationException

    # DiCE wants frames, with categories as strings, and keeps only integer columns whole.
    names = task.feature_names
    whole = (np.vstack([task.train, task.test]) % 1 == 0).all(axis=0)
    integers = {name: int for name, is_whole in zip(names, whole) if is_whole}
    strings = {names[column]: str for column in task.categories}

    def frame(rows: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=names).astype(integers).astype(strings)

    def explain(x: np.ndarray) -> Any:
        free = [name for name in names if name != (frozen or FROZEN[task.name])]
        try:
            found = explainer.generate_counterfactuals(
                frame(x[None]), WANTED, features_to_vary=free
            )
        except UserConfigValidationException as error:
            if "No counterfactuals found" not in str(error):
                raise
            return []
        return found.cf_examples_list[0].final_cfs_df_sparse[names]

    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 - it draws from the global streams
    data = dice_ml.Data(
        dataframe=frame(task.train).assign(outcome=task.train_labels),
        continuous_features=[name for name in names if name not in strings],
        outcome_name="outcome",
    )
    estimator = SimpleNamespace(predict_proba=lambda rows: model(rows[names].to_numpy(dtype=float)))
    explainer = dice_ml.Dice(data, dice_ml.Model(estimator, backend="sklearn"), method="random")
    return explain, lambda x, examples: np.asarray(examples, dtype=float)


def run(build: Callable, task_name: str, rows: int) -> Run:
    task = load_task(task_name)
    return measure(partial(build, task), task.model.predict_proba, task.test[:rows])


def audit(task_name: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    task = load_task(task_name)
    encode = task.model[0].transform
    index = NearestNeighbors(n_neighbors=1).fit(encode(task.train))

    def remoteness(rows: np.ndarray) -> float:
        return index.kneighbors(encode(rows))[0].mean()

    originals = task.test[[explanation["row"] for explanation in explanations]]
    usual = remoteness(originals)
    categorical = np.isin(np.arange(task.train.shape[1]), list(task.categories))
    audits = []
    for x, explanation in zip(originals, explanations):
        examples = np.array(explanation["answer"])
        if not len(examples):
            audits.append({"Valid": 0.0})
            continue
        changed = examples != x
        distances = np.where(categorical, changed, np.abs(examples - x) / task.train.std(axis=0))
        audits.append(
            {
                "Valid": _count_valid(task, x, examples) / WANTED,
                "Features changed": changed.sum(axis=1).mean(),
                "Distance": distances.sum(axis=1).mean(),
                "Strangeness": remoteness(examples) / usual,
            }
        )
    return audits


def _count_valid(task: Task, x: np.ndarray, examples: np.ndarray) -> int:
    """Count the distinct examples that change the prediction and stay within their limits."""
    frozen = task.feature_names.index(FROZEN[task.name])
    valid = task.model.predict(examples) != task.model.predict(x[None])
    valid &= examples[:, frozen] == x[frozen]
    for column, names in task.categories.items():
        valid &= np.isin(examples[:, column], range(len(names)))
    return len(np.unique(examples[valid], axis=0))


CONTENDERS = {"dice": partial(run, dice), "limpet": partial(run, limpet_counterfactuals)}
GOALS = [
    Goal("Valid, distinct and within limits", lambda t: t.loc["limpet", "Valid"].min(), "≥", 1),
    Goal("Speed over DiCE's", lambda t: ratio(t, "ms", "dice", "limpet"), "≥", 3),
    Goal("Distance over DiCE's", lambda t: ratio(t, "Distance", "limpet", "dice"), "≤", 0.5),
    Goal(
        "Features changed, worst task", lambda t: t.loc["limpet", "Features changed"].max(), "≤", 2
    ),
    Goal("Strangeness, worst task", lambda t: t.loc["limpet", "Strangeness"].max(), "≤", 1.5),
]
