"""Budgets, time-outs, batch sizes, seeds, pickling and imports, for every method."""

import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import limpet
from limpet.errors import require
from limpet.generators import KDE, Observed
from limpet.model import scheduler

X = np.array([1.5, -1.5, 1.5])
BUDGETS = [1, 2, 3, 4, 5, 7, 12, 30, 89, 90, 200, 700]


class Classifier:
    """Decides and scores apart, as estimators do, and counts what it is sent."""

    classes_ = (0, 1)

    def __init__(self, margin):
        self.margin, self.sizes = margin, []

    def predict(self, batch):
        return self.predict_proba(batch).argmax(axis=1)

    def predict_proba(self, batch):
        self.sizes.append(len(batch))
        return expit(np.outer(self.margin(batch), [-1, 1]))


def task(domain, rows, **options):
    """A model, its explainer, an input and a rule."""
    if domain == "table":
        model = Classifier(lambda rows: rows[:, 0] - rows[:, 1] / 2)
        explainer = limpet.TabularExplainer(model, rows, **options)
        return model, explainer, X, [{"feature": "x0", "low": 1}]
    if domain == "text":
        model = Classifier(lambda texts: [2 * ("cold" in text) - 1 for text in texts])
        explainer = limpet.TextExplainer(model, ["cold tea", "hot tea"], **options)
        return model, explainer, "the soup was cold", [{"text": "cold"}]
    model = Classifier(lambda images: images[:, 0, 0] - 0.7)
    explainer = limpet.ImageExplainer(model, segments=np.arange(6).reshape(2, 3), **options)
    return model, explainer, np.ones((2, 3)), [{"segment": 0}]


METHODS = {
    "guided": lambda e, x, rule, **options: e.anchor(x, **options),
    "beam": lambda e, x, rule, **options: e.anchor(x, search=limpet.BeamSearch(2), **options),
    "check": lambda e, x, rule, **options: e.check(rule, x, **options),
    "surrogate": lambda e, x, rule, **options: e.surrogate(x, **options),
    "tree": lambda e, x, rule, **options: e.surrogate(x, local_model="tree", **options),
    "statistics": lambda e, x, rule, **options: e.surrogate(x, local_model="statistics", **options),
    "counterfactuals": lambda e, x, rule, **options: e.counterfactuals(x, **options),
}
SURROGATES = ("surrogate", "tree", "statistics")
CASES = [(d, m) for d in ("table", "text", "image") for m in METHODS]
CASES.remove(("image", "counterfactuals"))  # these need a VAE
every_method = pytest.mark.parametrize(("domain", "method"), CASES)


def flagged(result):
    unfinished = isinstance(result, limpet.Surrogate) and not result.converged
    return unfinished or result.status == "out_of_budget"


@every_method
def test_no_budget_is_exceeded_and_the_cost_is_what_the_model_saw(rows, domain, method):
    model, *question = task(domain, rows)
    for budget in BUDGETS[method in SURROGATES :]:
        model.sizes.clear()
        result = METHODS[method](*question, budget=budget)
        assert result.cost.rows == sum(model.sizes) <= budget
        assert result.cost.calls == len(model.sizes)
        assert str(result) and (budget > 2 or flagged(result))
        assert budget >= 89 or not getattr(result, "certified", False)


@pytest.mark.parametrize("generator", [None, KDE(), Observed()])
def test_budgets_with_a_regression_and_other_generators(explain, counting, generator):
    for budget in BUDGETS[2:]:
        model = counting(lambda rows: rows[:, 0])
        anchor = explain(model).anchor(X, generator=generator, budget=budget)
        assert anchor.cost.rows == sum(model.sizes) <= budget


def test_a_budget_too_small_for_any_result_is_refused(explain, rows):
    with pytest.raises(limpet.InputError, match="at least 2"):
        task("table", rows)[1].surrogate(X, budget=1)
    with pytest.raises(limpet.InputError, match="budget or the time ran out"):
        explain(lambda rows: rows[:, 0]).anchor(X, budget=1)


@every_method
@pytest.mark.parametrize("timeout", [0.5, 10])
def test_a_model_of_one_second_a_call_is_stopped(rows, monkeypatch, domain, method, timeout):
    model, *question = task(domain, rows, batch_size=1)
    monkeypatch.setattr(scheduler, "perf_counter", lambda: float(len(model.sizes)))
    result = METHODS[method](*question, timeout=timeout)
    assert result.cost.calls == len(model.sizes) <= np.ceil(timeout)
    assert flagged(result) or result.status in ("found", "fewer_than_asked")


@every_method
def test_batch_size_caps_calls_and_changes_no_result(rows, domain, method):
    model, *question = task(domain, rows, batch_size=32)
    result = METHODS[method](*question)
    assert max(model.sizes) <= 32
    assert result == METHODS[method](*task(domain, rows)[1:])


@every_method
def test_a_seed_gives_one_result_and_leaves_global_state_alone(rows, domain, method):
    def state():
        return random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002

    before, question = state(), task(domain, rows, random_state=3)[1:]
    first = METHODS[method](*question)
    question[0].anchor(question[1], precision=0.8)
    assert first == METHODS[method](*question) and state() == before


def test_another_seed_gives_other_draws(rows):
    first, second = (task("table", rows, random_state=seed)[1].anchor(X) for seed in (3, 4))
    assert not np.array_equal(first.examples, second.examples)


@every_method
def test_a_misspelt_option_raises(rows, domain, method):
    with pytest.raises(TypeError, match="batchsize"):
        task(domain, rows, batchsize=32)
    with pytest.raises(TypeError, match="buget"):
        METHODS[method](*task(domain, rows)[1:], buget=100)


def test_beam_width_takes_effect(rows):
    explainer = task("table", rows)[1]
    narrow, wide = (explainer.anchor(X, search=limpet.BeamSearch(width)) for width in (1, 4))
    assert wide.search.width == 4 and wide.cost.rows != narrow.cost.rows


ELSEWHERE = """
import pickle, sys
explainer, x, results = pickle.load(sys.stdin.buffer)
assert results == [explainer.anchor(x), explainer.surrogate(x), explainer.counterfactuals(x)]
print(*map(str, results), *explainer.anchor_many([x, -x]), file=sys.stderr)
print(*{name.partition(".")[0] for name in sys.modules})
"""
HEAVY = {"torch", "transformers", "spacy", "gensim", "skimage", "matplotlib", "duckdb", "onnx"}


def test_a_new_process_gives_the_same_answers_without_heavy_imports(explain, rows):
    explainer = explain(LogisticRegression().fit(rows, rows[:, 0] > 0))
    results = [explainer.anchor(X), explainer.surrogate(X), explainer.counterfactuals(X)]
    sent = pickle.dumps((explainer, X, results))
    done = subprocess.run([sys.executable, "-c", ELSEWHERE], input=sent, capture_output=True)
    imported = set(done.stdout.decode().split())
    assert "limpet" in imported, done.stderr.decode()
    assert not imported & HEAVY


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[text\]"'):
        require("gensim.models", "text")
