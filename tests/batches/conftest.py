import numpy as np
import pandas as pd
import pytest

import limpet


def make_rows(count, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "ref": [f"R{seed}-{i}" for i in range(count)],
            "age": rng.integers(18, 80, count),
            "debt": np.where(rng.random(count) < 0.05, np.nan, rng.random(count)).astype("f4"),
            "job": rng.choice(["clerk", "nurse", "pilot"], count),
        }
    )


@pytest.fixture(scope="session")
def model():
    # Local, so that it is pickled by value: a worker cannot import the tests.
    def approves(rows):
        return np.where((rows.age > 45) & ((rows.job != "clerk") | (rows.debt < 0.5)), "yes", "no")

    return approves


@pytest.fixture(scope="session")
def data():
    return make_rows(3000, 0)


@pytest.fixture(scope="session")
def unseen():
    return make_rows(1500, 1)


@pytest.fixture(scope="session")
def xs(unseen):
    return unseen[:8]


@pytest.fixture(scope="session")
def explainer(model, data):
    return limpet.TabularExplainer(model, data)


@pytest.fixture(scope="session")
def alone(explainer, xs):
    """What `anchor` gives for each of `xs`."""
    anchors = [explainer.anchor(xs.iloc[row]) for row in range(len(xs))]
    assert len({anchor.conditions for anchor in anchors if anchor.certified}) > 2
    return anchors
