"""Pixel maps on MNIST, beside Captum's.

Each map ranks the pixels by how much a change should lower the predicted class. "Flipped" is the
class's mean probability while the first 100 are inverted one by one, and "Erased" while they are
set to black: lower is better. Integrated Gradients and LRP give that ranking directly. The others
say whether brighter is better, so their maps are multiplied by the change. Captum reads the
network's gradients, and limpet only its probabilities. "Counterfactual" is the share of digits for
which limpet finds one in the runner-up class, as the audit sees it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import mnist
from benchmarks.measure import Explanation, Run, measure
from benchmarks.report import Goal

TASKS = ["cnn"]
ROWS = 100
CHANGED = 100
CONTRIBUTIONS = ("Integrated Gradients", "LRP")


def ranking(image: np.ndarray) -> list[int]:
    return np.argsort(-mnist.logits(image[None])[0]).tolist()


def captum(method: str, model: Callable) -> tuple[Callable, Callable]:
    mnist.cnn()
    return (
        lambda x: mnist.captum_map(method, x, ranking(x)[0]),
        lambda x, found: {"map": found, "contributions": method in CONTRIBUTIONS},
    )


def limpet_maps(model: Callable) -> tuple[Callable, Callable]:
    import limpet

    explainer, vae = limpet.ImageExplainer(model, mnist.digits("train")[0]), mnist.vae()

    def read(x: np.ndarray, surrogate: Any) -> dict:
        found = explainer.counterfactuals(x, n=1, to=ranking(x)[1], generator=vae)
        return {
            "map": surrogate.weights.to_numpy().reshape(28, 28),
            "contributions": False,
            "counterfactuals": found.examples,
        }

    return partial(explainer.surrogate, generator=vae), read


def run(build: Callable, task: str, rows: int) -> Run:
    return measure(build, mnist.probabilities, mnist.digits("t10k")[0][:rows])


def fall(image: np.ndarray, changed: np.ndarray, answer: dict) -> float:
    """The class's mean probability as the top pixels take their values from `changed`."""
    support = np.array(answer["map"]) * (1 if answer["contributions"] else image - changed)
    support = np.where(image == changed, -np.inf, support)  # no step is wasted on these
    place = np.argsort(np.argsort(-support, axis=None, kind="stable")).reshape(image.shape)
    steps = np.array([np.where(place < count, changed, image) for count in range(1, CHANGED + 1)])
    return float(mnist.probabilities(steps)[:, ranking(image)[0]].mean())


def audit(task: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    audits = []
    for explanation in explanations:
        image, answer = mnist.digits("t10k")[0][explanation["row"]], explanation["answer"]
        figures = {
            "Flipped": fall(image, 1 - image, answer),
            "Erased": fall(image, 0 * image, answer),
            "Accuracy": mnist.accuracy(),
        }
        if "counterfactuals" in answer:
            labels = [ranking(np.array(example))[0] for example in answer["counterfactuals"]]
            figures["Counterfactual"] = float(labels == [ranking(image)[1]])
        audits.append(figures)
    return audits


CONTENDERS = {
    **{name.replace(" ", "-"): partial(run, partial(captum, name)) for name in mnist.CAPTUM},
    "limpet": partial(run, limpet_maps),
}
GOALS = [
    Goal("Accuracy of the CNN", lambda t: t["Accuracy"].min(), "≥", 0.98),
    Goal("Valid counterfactual", lambda t: t.loc["limpet", "Counterfactual"].min(), "≥", 0.95),
]
