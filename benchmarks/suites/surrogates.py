"""Linear surrogates on five numeric tasks.

Gap and error are in standard deviations of the model's output. Spread is how much the slopes, per
standard deviation of their columns, differ between seeds, relative to their size.

melime stops once its weights move by under 0.01. Its default also asks for a squared error under
0.001, which only the spiral reaches: elsewhere it would run all 100 batches, far slower but with
less spread.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import Explanation, Run, measure
from benchmarks.report import Goal, ratio
from benchmarks.rule_contenders import limpet_explainer
from benchmarks.tasks import Task, load_task

SPIRAL = "spiral-nn"
TASKS = ["iris-rf", "wine-rf", "cancer-nn", "diabetes-gbt", SPIRAL]
ROWS = 15
SEEDS = (0, 1, 2)
NEIGHBOURS = 10
MELIME = {"n_samples": 500, "tol_importance": 0.01, "tol_error": np.inf}


def scores(task: Task) -> Callable:
    return task.model.predict_proba if task.class_names else task.model.predict


def explained_label(task: Task, x: np.ndarray) -> int:
    return int(task.model.predict(x[None])[0]) if task.class_names else 0


def probes(task: Task, x: np.ndarray) -> np.ndarray:
    """The test row x, then its nearest other test rows."""
    distances = np.linalg.norm((task.test - x) / task.train.std(axis=0), axis=1)
    return task.test[np.argsort(distances)[: 1 + NEIGHBOURS]]


def limpet_linear(task: Task, seed: int, model: Callable) -> tuple[Callable, Callable]:
    explainer = limpet_explainer(task, model, seed)

    def read(case: tuple, surrogate: Any) -> dict:
        values = np.asarray(surrogate.predict(probes(task, case[0])))
        return {"values": values, "slopes": surrogate.slopes.to_numpy() * task.train.std(axis=0)}

    # It finds the predicted class by itself.
    return lambda case: explainer.surrogate(case[0]), read


def lime(task: Task, seed: int, model: Callable) -> tuple[Callable, Callable]:
    from lime.lime_tabular import LimeTabularExplainer

    explainer = LimeTabularExplainer(
        task.train,
        mode="classification" if task.class_names else "regression",
        categorical_features=list(task.categories),
        discretize_continuous=False,
        sample_around_instance=True,
        random_state=seed,
    )

    def explain(case: tuple) -> Any:
        x, label = case
        return explainer.explain_instance(x, model, labels=[label], num_features=len(x))

    def read(case: tuple, result: Any) -> dict:
        x, label = case
        key = label if task.class_names else 1  # in a regression, 0 holds the negated slopes
        slopes = np.array([slope for _, slope in sorted(result.local_exp[key])])
        scaled = (probes(task, x) - explainer.scaler.mean_) / explainer.scaler.scale_
        return {"values": scaled @ slopes + result.intercept[key], "slopes": slopes}

    return explain, read


def melime(task: Task, seed: int, model: Callable) -> tuple[Callable, Callable]:
    from melime.explainers.explainer import Explainer
    from melime.explainers.local_models import local_model_linear
    from melime.generators.kde_gen import KDEGen
    from sklearn.linear_model import Ridge

    # scikit-learn has dropped `normalize`, which melime sets to False.
    local_model_linear.Ridge = lambda normalize, **options: Ridge(**options)
    np.random.seed(seed)  # noqa: NPY002 - it ignores its own random_state
    mean, std = task.train.mean(axis=0), task.train.std(axis=0)
    generator = KDEGen().fit((task.train - mean) / std)
    explainer = Explainer(lambda z: model(z * std + mean), generator, local_model="Ridge")

    def explain(case: tuple) -> Any:
        x, label = case
        z = (x[None] - mean) / std
        distances, _ = generator.manifold.tree_.query(z, k=20)
        return explainer.explain_instance(z, r=distances.max(), class_index=label, **MELIME)[0]

    def read(case: tuple, local_model: Any) -> dict:
        values = local_model.predict((probes(task, case[0]) - mean) / std)
        return {"values": values, "slopes": local_model.importance}

    return explain, read


def run(build: Callable, task_name: str, rows: int) -> Run:
    """One run for each seed, merged: the answers side by side, and the mean of the figures."""
    task = load_task(task_name)
    cases = [(x, explained_label(task, x)) for x in task.test[:rows]]
    runs = [measure(partial(build, task, seed), scores(task), cases) for seed in SEEDS]
    explanations: list[Explanation] = [
        {"row": row, "answer": [each["answer"] for each in seeded], "figures": _mean(seeded)}
        for row, seeded in enumerate(zip(*(each["explanations"] for each in runs)))
    ]
    return {"figures": _mean(runs), "explanations": explanations}


def _mean(records: Any) -> dict[str, float]:
    return pd.DataFrame([each["figures"] for each in records]).mean().to_dict()


def audit(task_name: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    task = load_task(task_name)

    def outputs(rows: np.ndarray) -> np.ndarray:
        return scores(task)(rows).reshape(len(rows), -1)

    scales = outputs(task.test).std(axis=0)
    audits = []
    for explanation in explanations:
        x = task.test[explanation["row"]]
        label = explained_label(task, x)
        values = np.array([seeded["values"] for seeded in explanation["answer"]])
        slopes = np.array([seeded["slopes"] for seeded in explanation["answer"]])
        misses = (values - outputs(probes(task, x))[:, label]) / scales[label]
        size = np.linalg.norm(slopes.mean(axis=0))
        audits.append(
            {
                "Gap": np.abs(misses[:, 0]).mean(),
                "Error": np.sqrt((misses[:, 1:] ** 2).mean(axis=1)).mean(),
                "Spread": np.linalg.norm(slopes.std(axis=0)) / size if size else np.nan,
            }
        )
    if not any(figures["Spread"] for figures in audits):
        raise ValueError(f"{task_name}: all seeds gave the same slopes, so the seed is not used.")
    return audits


def _without_spiral(column: str, peer: str) -> Callable[[pd.DataFrame], float]:
    return lambda t: ratio(t.drop(SPIRAL, level=1, errors="ignore"), column, "limpet", peer)


CONTENDERS = {
    "lime": partial(run, lime),
    "melime": partial(run, melime),
    "limpet": partial(run, limpet_linear),
}
GOALS = [
    Goal("Speed over melime's", lambda t: ratio(t, "ms", "melime", "limpet"), "≥", 8),
    Goal("Speed over lime's", lambda t: ratio(t, "ms", "lime", "limpet"), "≥", 3),
    Goal("Set-up over melime's", lambda t: ratio(t, "Set-up ms", "limpet", "melime"), "<", 0.1),
    Goal("Error over melime's, no spiral", _without_spiral("Error", "melime"), "≤", 1),
    Goal("Error over lime's, no spiral", _without_spiral("Error", "lime"), "≤", 0.8),
    Goal("Gap over melime's, no spiral", _without_spiral("Gap", "melime"), "≤", 0.8),
    Goal("Spread over melime's, no spiral", _without_spiral("Spread", "melime"), "≤", 0.7),
    Goal("Error on the spiral", lambda t: t.loc[("limpet", SPIRAL), "Error"], "≤", 0.005),
]
