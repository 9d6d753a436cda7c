"""Markdown tables: the figures of a suite, and its goals beside their targets."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from benchmarks.measure import Run

COMPARISONS = {"≥": operator.ge, "≤": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Goal:
    name: str
    figure: Callable[[pd.DataFrame], float]  # of the table that `tabulate` makes
    comparison: Literal["≥", "≤", "<"]
    target: float


def tabulate(runs: dict[str, dict[str, Run]]) -> pd.DataFrame:
    """The mean figures of `runs[contender][task]`, indexed by contender and task."""
    lines = {}
    for contender, by_task in runs.items():
        for task, run in by_task.items():
            means = pd.DataFrame([each["figures"] for each in run["explanations"]]).mean()
            lines[contender, task] = means.to_dict() | run["figures"]
    return pd.DataFrame.from_dict(lines, orient="index")


def ratios(table: pd.DataFrame, column: str, above: str, below: str) -> pd.Series:
    """One contender's figure over another's, by task."""
    return table.loc[above, column] / table.loc[below, column]


def ratio(table: pd.DataFrame, column: str, above: str, below: str) -> float:
    """The geometric mean of `ratios`."""
    each = ratios(table, column, above, below)
    return each.prod(skipna=False) ** (1 / len(each))


def figures_markdown(table: pd.DataFrame, tasks: list[str]) -> str:
    keys = sorted(table.index, key=lambda key: tasks.index(key[1]))
    lines = [[task, name, *map(_number, table.loc[name, task])] for name, task in keys]
    return markdown(["Task", "Contender", *table.columns], lines)


def goals_markdown(table: pd.DataFrame, goals: list[Goal]) -> str:
    return markdown(["Goal", "Measured", "Target", "Met"], [_judge(goal, table) for goal in goals])


def _judge(goal: Goal, table: pd.DataFrame) -> list[str]:
    try:
        figure = goal.figure(table)
    except KeyError:  # it needs a contender or a task that was left out
        figure = np.nan
    met = COMPARISONS[goal.comparison](figure, goal.target)
    verdict = "not measured" if np.isnan(figure) else "yes" if met else "**no**"
    return [goal.name, _number(figure), f"{goal.comparison} {goal.target:g}", verdict]


def _number(value: float) -> str:
    if np.isnan(value):
        return "–"
    decimals = 0 if value >= 100 else 1 if value >= 10 else 2 if value >= 1 else 3
    return f"{value:,.{decimals}f}"


def markdown(header: list[str], lines: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])
