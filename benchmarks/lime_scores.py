"""Run among the peers: lime's explanations, applied to other rows for `benchmarks.reproduce`."""

import json
import sys
from pathlib import Path

import numpy as np

from benchmarks.tasks import Task, load_task

TERMS = 5


def scores(task: Task, count: int) -> dict[str, np.ndarray]:
    """(explanations, rows): the chance of class 1 that each linear explanation gives each row."""
    from lime.lime_tabular import LimeTabularExplainer

    explainer = LimeTabularExplainer(
        task.train, categorical_features=list(task.categories), random_state=0
    )
    parts = {"validation": task.validation, "test": task.test}
    bins = {name: explainer.discretizer.discretize(rows) for name, rows in parts.items()}
    found: dict[str, list[np.ndarray]] = {name: [] for name in parts}
    for x, own in zip(task.validation[:count], bins["validation"]):
        explanation = explainer.explain_instance(x, task.model.predict_proba, num_features=TERMS)
        columns, weights = map(list, zip(*explanation.local_exp[1]))
        for name in parts:
            alike = bins[name][:, columns] == own[columns]
            found[name].append(explanation.intercept[1] + alike @ weights)
    return {name: np.array(rows, dtype=np.float32) for name, rows in found.items()}


if __name__ == "__main__":
    for name, count in json.loads(sys.argv[1]).items():
        np.savez(Path(sys.argv[2], name), **scores(load_task(name, validation=True), count))
