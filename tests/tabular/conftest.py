import datetime

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def people():
    """A table with a column of every kind."""
    rng, n = np.random.default_rng(0), 2000
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "income": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(10, 1, n)).astype("f4"),
            "job": pd.Categorical(rng.choice(["nurse", "cook", "o'clock"], n)),
            "colour": rng.choice(["red", "blue", None], n),
            "owner": rng.random(n) < 0.5,
            "children": pd.array(rng.choice([0, 1, 2, None], n), dtype="Int64"),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "seen": pd.Timestamp("2021-01-01", tz="Europe/Paris")
            + pd.to_timedelta(rng.integers(0, 10**7, n), "s"),
            "born": [datetime.date(1990, 1, 1 + i % 28) for i in range(n)],
            "id": [f"u{i}" for i in range(n)],
            "serial": 2**60 + np.arange(n),
        }
    )
