"""Many anchors at once, on two cores.

limpet explains N rows (500 by default), then 20 N and 200 N with reuse. alibi, which has no batch
method, explains up to 30. The audit reads up to 200 of each run's rules, evenly spaced. Like
alibi's import, starting the two workers is outside the timing; it is shown apart.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor

from benchmarks.measure import Explanation, Run, timed
from benchmarks.report import Goal, ratio
from benchmarks.rule_audit import PRECISION, audit_rules
from benchmarks.rule_contenders import alibi, contender, limpet_explainer, read_limpet
from benchmarks.tasks import Task, load_task

TASKS = ["adult-gbt"]
ROWS = 500
AUDITED = 200


@dataclass(frozen=True)
class Logged:
    """A model's function that logs the size of each call, whichever process makes it."""

    function: Callable  # named `predict`, it would be called directly, as an estimator's
    path: str

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        with open(self.path, "a") as log:
            log.write(f"{len(batch)}\n")
        return self.function(batch)


def many_rows(task: Task, count: int) -> np.ndarray:
    """The test rows, then the training rows, then copies of both with age and hours moved."""
    real = np.vstack([task.test, task.train])
    rows = np.resize(real, (count, real.shape[1]))
    copies, rng = rows[len(real) :], np.random.default_rng(0)
    for column in map(task.feature_names.index, ["age", "hours"]):
        moved = copies[:, column] + rng.integers(-5, 6, len(copies))
        copies[:, column] = moved.clip(real[:, column].min(), real[:, column].max())
    return rows


def limpet_many(task_name: str, rows: int, times: int = 1, reuse: bool = False) -> Run:
    task = load_task(task_name)
    xs = many_rows(task, rows * times)
    get_reusable_executor().shutdown()  # or the workers of an earlier run would be there already
    warm_up = limpet_explainer(task, task.model.predict)
    _, start_up = timed(warm_up.anchor_many, task.train[-2:], n_jobs=2)
    with tempfile.NamedTemporaryFile("r") as log:
        explainer, set_up = timed(limpet_explainer, task, Logged(task.model.predict, log.name))
        anchors, ms = timed(explainer.anchor_many, xs, precision=PRECISION, n_jobs=2, reuse=reuse)
        sizes = [int(line) for line in log]
    costs = {"ms": ms / len(xs), "Calls": len(sizes) / len(xs), "Rows": sum(sizes) / len(xs)}
    audited = np.linspace(0, len(xs) - 1, min(AUDITED, len(xs)), dtype=int).tolist()
    explanations: list[Explanation] = [
        {"row": row, "answer": read_limpet(xs[row], anchors[row]), "figures": dict(costs)}
        for row in audited
    ]
    figures = {"Set-up ms": set_up, "Starting workers ms": start_up, "Explained": len(xs)}
    return {"figures": figures, "explanations": explanations}


def alibi_one_by_one(task_name: str, rows: int) -> Run:
    run = contender(alibi)(task_name, min(rows, 30))
    run["figures"]["Explained"] = len(run["explanations"])
    return run


PLAIN, REUSE, LARGE = "limpet", "limpet-reuse", "limpet-reuse-large"
CONTENDERS = {
    "alibi": alibi_one_by_one,
    PLAIN: limpet_many,
    REUSE: partial(limpet_many, times=20, reuse=True),
    LARGE: partial(limpet_many, times=200, reuse=True),
}
audit = audit_rules


def _from_cold(table: pd.DataFrame) -> float:
    ours = table.loc[PLAIN].iloc[0]
    ms = ours["ms"] + ours["Starting workers ms"] / ours["Explained"]
    return table.loc["alibi", "ms"].iloc[0] / ms


GOALS = [
    Goal("Speed over alibi's", lambda t: ratio(t, "ms", "alibi", PLAIN), "≥", 20),
    Goal("Speed over alibi's, starting the workers included", _from_cold, "≥", 20),
    Goal("Speed over alibi's, with reuse", lambda t: ratio(t, "ms", "alibi", REUSE), "≥", 100),
    Goal("Share of certificates false", lambda t: t.loc[PLAIN, "False"].max(), "≤", 0.05),
    Goal("Share false, with reuse", lambda t: t.loc[REUSE, "False"].max(), "≤", 0.05),
    Goal("Peak MB of the large run", lambda t: t.loc[LARGE, "Peak MB"].max(), "<", 2000),
    Goal("Time a row, at ten times the rows", lambda t: ratio(t, "ms", LARGE, REUSE), "≤", 1),
]
