"""Audit rules on tables. Rules are read as plain data, and nothing here comes from limpet."""

import numpy as np

from benchmarks.measure import Explanation
from benchmarks.tasks import Task, load_task

PRECISION = 0.95
FALSE_BELOW = 0.945  # three standard errors under PRECISION
DRAWS = 20_000


def audit_rules(
    task_name: str, explanations: list[Explanation], resampled: bool = True
) -> list[dict[str, float]]:
    """The figures of each answer: `{"x": the row, "conditions": [...], "claimed": bool}`.

    Turn `resampled` off where the claims are about another distribution.
    """
    task = load_task(task_name)
    test_predictions = task.model.predict(task.test)
    audits = []
    for explanation in explanations:
        row, answer = explanation["row"], explanation["answer"]
        x, rule, claimed = np.array(answer["x"]), answer["conditions"], answer["claimed"]
        if not covers(task, rule, x[None])[0]:
            raise ValueError(f"{task_name}, row {row}: the row does not meet its own rule {rule}.")
        label = task.model.predict(x[None])[0]
        figures = {"Claimed": float(claimed)}
        if resampled:
            draws = resample(task, rule, x, np.random.default_rng(row))
            precision = np.mean(task.model.predict(draws) == label)
            figures["False"] = float(precision < FALSE_BELOW) if claimed else np.nan
            figures["Audited precision"] = precision
        others = np.arange(len(task.test)) != row
        covered = covers(task, rule, task.test[others])
        agrees = test_predictions[others][covered] == label
        figures["Real precision"] = agrees.mean() if covered.any() else np.nan
        figures["No real row"] = float(not covered.any())
        audits.append(figures | {"Coverage": covered.mean(), "Conditions": len(rule)})
    return audits


def meets(condition: dict, values: np.ndarray) -> np.ndarray:
    """Which values meet a condition. The tasks have no missing values."""
    if "values" in condition:
        return np.isin(values, condition["values"])
    if "excluded" in condition:
        return ~np.isin(values, condition["excluded"])
    low = -np.inf if condition["low"] is None else condition["low"]
    high = np.inf if condition["high"] is None else condition["high"]
    return (low < values) & (values <= high)


def covers(task: Task, rule: list[dict], rows: np.ndarray) -> np.ndarray:
    covered = np.ones(len(rows), dtype=bool)
    for condition in rule:
        covered &= meets(condition, rows[:, task.feature_names.index(condition["feature"])])
    return covered


def resample(task: Task, rule: list[dict], x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Training rows, with each value that breaks the rule redrawn from those that meet it."""
    rows = task.train[rng.integers(len(task.train), size=DRAWS)]
    for condition in rule:
        column = task.feature_names.index(condition["feature"])
        allowed = task.train[meets(condition, task.train[:, column]), column]
        broken = ~meets(condition, rows[:, column])
        rows[broken, column] = rng.choice(allowed, broken.sum()) if len(allowed) else x[column]
    return rows
