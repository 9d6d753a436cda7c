"""Models that misbehave, Ctrl-C and a full disk. Nothing is lost, and no result is wrong."""

import traceback

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import limpet
from limpet.targets import At

ROWS = np.random.default_rng(0).normal(size=(300, 3))
X = np.array([1.5, -1.5, 1.5])
every_method = pytest.mark.parametrize("method", ["anchor", "surrogate", "counterfactuals"])


def scores(rows):
    return expit(np.outer(np.asarray(rows, dtype=float)[:, 0], [-1, 1]))


def expected(method):
    return getattr(limpet.TabularExplainer(scores, ROWS), method)(X)


class Flaky:
    """Goes wrong once, on its first call with several inputs."""

    def __init__(self, fault):
        self.fault = fault

    def __call__(self, rows):
        if self.fault is None or len(rows) == 1:
            return scores(rows)
        fault, self.fault = self.fault, None
        return fault(scores(rows))


def crash(_):
    raise ZeroDivisionError("the model's own words")


def interrupt(_):
    raise KeyboardInterrupt


def stop(_):
    raise StopIteration


FAULTS = {
    "raises": (crash, ZeroDivisionError, "own words"),
    "raises StopIteration": (stop, StopIteration, None),
    "Ctrl-C": (interrupt, KeyboardInterrupt, None),
    "NaN": (lambda s: np.vstack([s[:-1], [np.nan, 1]]), limpet.ModelOutputError, "NaN.* for 1 of"),
    "infinity": (lambda s: s[:, 0] * np.inf, limpet.ModelOutputError, "infinity"),
    "masked": (lambda s: np.ma.masked_less(s, 1), limpet.ModelOutputError, "NaN"),
    "None": (lambda s: None, limpet.ModelOutputError, "NoneType"),
    "one None": (lambda s: [*s[:-1], None], limpet.ModelOutputError, "None for 1 of"),
    "NA": (lambda s: pd.array([None] * len(s), "string"), limpet.ModelOutputError, "None"),
    "too few": (lambda s: s[1:], limpet.ModelOutputError, "expected shape"),
    "too many": (lambda s: np.vstack([s, s]), limpet.ModelOutputError, "expected shape"),
}


@every_method
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_raised_and_leaves_no_trace_in_the_explainer(method, name):
    fault, kind, message = FAULTS[name]
    explain = getattr(limpet.TabularExplainer(Flaky(fault), ROWS), method)
    with pytest.raises(kind, match=message):
        explain(X)
    assert explain(X) == expected(method)


@every_method
def test_the_models_own_traceback_reaches_the_user(method):
    with pytest.raises(ZeroDivisionError) as caught:
        getattr(limpet.TabularExplainer(Flaky(crash), ROWS), method)(X)
    assert traceback.extract_tb(caught.tb)[-1].name == "crash"
    assert caught.value.__context__ is None


def overwrite(batch):
    if isinstance(batch, pd.DataFrame):
        batch.iloc[:] = 0.0
        batch.columns = list("xyz")
    else:
        batch[:] = [""] * len(batch) if isinstance(batch, list) else 0


DOMAINS = {
    "array": (limpet.TabularExplainer, scores, ROWS, {}),
    "frame": (limpet.TabularExplainer, scores, pd.DataFrame(ROWS, columns=list("abc")), {}),
    "text": (limpet.TextExplainer, lambda b: ["cold" in t for t in b], ["cold tea", "a tea"], {}),
    "image": (
        limpet.ImageExplainer,
        lambda images: scores(images[:, 0] - 0.7),
        np.linspace(1, 0, 18).reshape(3, 2, 3),
        {"segments": np.arange(6).reshape(2, 3)},
    ),
}


@pytest.mark.parametrize("method", ["anchor", "surrogate"])
@pytest.mark.parametrize("domain", DOMAINS)
def test_a_model_that_overwrites_its_input(method, domain):
    kind, model, data, options = DOMAINS[domain]

    def vandal(batch):
        answer = model(batch)
        overwrite(batch)
        return answer

    own = data.copy()
    x = own[:1] if domain == "frame" else own[0]
    results = [getattr(kind(each, own, **options), method)(x) for each in (vandal, model)]
    assert results[0] == results[1] and np.array_equal(own, data)


@every_method
def test_a_model_that_reuses_its_output_buffer(method):
    buffer = np.empty((16, 2))

    def thrifty(rows):
        buffer[: len(rows)] = scores(rows)
        return buffer[: len(rows)]

    explainer = limpet.TabularExplainer(thrifty, ROWS, batch_size=16)
    assert getattr(explainer, method)(X) == expected(method)


def test_a_model_that_reuses_the_lists_in_its_output():
    lists = [[] for _ in range(16)]

    def tags(rows):
        return [["up" if value > 0 else "down" for value in row] for row in rows]

    def thrifty(rows):
        for kept, new in zip(lists, tags(rows)):
            kept[:] = new
        return lists[: len(rows)]

    first, second = (limpet.TabularExplainer(m, ROWS, batch_size=16) for m in (tags, thrifty))
    assert first.anchor(X, target=At(1)) == second.anchor(X, target=At(1))


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    resource = pytest.importorskip("resource")
    old, new, path = expected("anchor"), expected("surrogate"), tmp_path / "result.json"
    old.save(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            new.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert limpet.load(path) == old and list(tmp_path.iterdir()) == [path]
