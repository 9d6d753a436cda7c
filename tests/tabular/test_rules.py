"""One rule, whichever way it is read: printed, applied, in SQL, in JSON, or sampled under."""

import json
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import limpet
from limpet import InputError, TabularExplainer
from limpet.generators import KDE, Observed, Resample

quick = settings(
    max_examples=30,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def interval(feature, lows, highs):
    ends = {"low": st.sampled_from([None, *lows]), "high": st.sampled_from([None, *highs])}
    return st.fixed_dictionaries({"feature": st.just(feature), "missing": st.booleans(), **ends})


def listing(feature, values):
    listed = st.lists(st.sampled_from(values), min_size=1, max_size=len(values) - 1, unique=True)
    return st.builds(
        lambda key, items, missing: {"feature": feature, key: items, "missing": missing},
        st.sampled_from(["values", "excluded"]),
        listed,
        st.booleans(),
    )


RULES = st.lists(
    st.one_of(
        interval("age", [20, 30.5], [40, 70]),
        interval("income", [0.1, 9999.9], [30_000.7, 1e20]),
        interval("children", [0], [1]),
        interval("joined", ["2020-03-01"], ["2021-01-01", "2021-06-01T12:30:00"]),
        interval("seen", ["2021-02-01T00:00:00+00:00"], ["2021-04-01T01:00:00+02:00"]),
        interval("born", ["1990-01-05"], ["1990-01-20"]),
        listing("job", ["nurse", "cook", "o'clock"]),
        listing("colour", ["red", "blue"]),
        listing("owner", [True, False]),
        st.just({"feature": "income", "values": [], "missing": True}),
    ),
    max_size=3,
    unique_by=lambda condition: condition["feature"],
)


def by_hand(rule, frame):
    meets = np.ones(len(frame), dtype=bool)
    for condition in rule:
        column = frame[condition["feature"]]
        known = column.dropna()
        if "values" in condition or "excluded" in condition:
            inside = known.isin(condition.get("values", condition.get("excluded")))
            inside = inside if "values" in condition else ~inside
        else:
            dated = condition["feature"] in ("joined", "seen", "born")
            known = pd.to_datetime(known) if dated else known.astype(float)
            inside = pd.Series(True, known.index)
            for end, compare in (("low", known.gt), ("high", known.le)):
                if condition[end] is not None:
                    inside &= compare(pd.Timestamp(condition[end]) if dated else condition[end])
        meets &= inside.reindex(column.index, fill_value=condition["missing"]).to_numpy(bool)
    return meets


def selected(where, frame):
    """The rows that SQLite and DuckDB select."""
    frame, query = frame.reset_index(names="n"), f"SELECT n FROM t WHERE {where} ORDER BY n"
    lite, duck = sqlite3.connect(":memory:"), duckdb.connect()
    frame.to_sql("t", lite)
    duck.register("t", frame)
    return [[n for (n,) in engine.execute(query).fetchall()] for engine in (lite, duck)]


def always(batch):
    return np.ones(len(batch), dtype=int)


@quick
@given(rule=RULES)
def test_applies_sql_and_json_agree(people, rule):
    people = people[:300].assign(seen=people["seen"].dt.tz_convert("UTC"))
    anchor = TabularExplainer(always, people).check(rule, prediction=1, budget=5)
    expected = by_hand(rule, people)
    loaded = limpet.Anchor.from_dict(json.loads(json.dumps(anchor.to_dict())))
    assert loaded == anchor
    assert str(loaded) == str(anchor)
    assert anchor.coverage == pytest.approx(expected.mean())
    for table in (people, pl.from_pandas(people), pa.Table.from_pandas(people)):
        assert loaded.applies(table).tolist() == expected.tolist()
    assert selected(loaded.to_sql(), people) == [np.flatnonzero(expected).tolist()] * 2


@quick
@given(rule=RULES, generator=st.sampled_from([Resample(), KDE(), Observed()]))
def test_draws_obey_their_rule(people, rule, generator):
    batches = []
    explainer = TabularExplainer(lambda b: batches.append(b) or always(b), people)
    explainer.check(rule, prediction=1, generator=generator, budget=150)
    assert all(by_hand(rule, batch).all() for batch in batches[:2])


@pytest.mark.parametrize("seed", range(4))
def test_the_printed_rule_is_the_certified_rule(seed):
    data = pd.DataFrame(np.random.default_rng(seed).normal(size=(800, 3)).round(1), dtype="f4")
    data.columns = ["a", "b", "c"]
    anchor = TabularExplainer(lambda b: b["a"] + b["b"] / 2 > 0.3, data).anchor(data.iloc[0])
    printed = [line[5:].replace("≤", "<=") for line in str(anchor).split("\nTHEN")[0].split("\n")]
    expected = anchor.applies(data)
    assert 0 < expected.sum() < len(data)
    assert data.eval(" and ".join(printed)).tolist() == expected.tolist()
    assert selected(anchor.to_sql(), data) == [np.flatnonzero(expected).tolist()] * 2


def test_names_and_values_stay_text_in_sql():
    name, value = 'x"; DROP TABLE t; --', "'); DROP TABLE t; --"
    data = pd.DataFrame({name: [value, "plain"] * 50})
    anchor = TabularExplainer(lambda b: b[name] == value, data).anchor(data.iloc[0])
    assert selected(anchor.to_sql(), data) == [list(range(0, 100, 2))] * 2


@pytest.mark.parametrize("values", [["pet_dog"], ["dog", "(other)"]])
@pytest.mark.parametrize("key", ["values", "excluded"])
def test_a_group_in_sql(key, values):
    data = pd.get_dummies(pd.DataFrame({"pet": ["cat", "dog", "fish"] * 9}), drop_first=True)
    explainer = TabularExplainer(always, data, groups={"pet": list(data)})
    anchor = explainer.check([{"feature": "pet", key: values}], prediction=1)
    rows = np.flatnonzero(anchor.applies(data)).tolist()
    assert len(rows) == 9 * (len(values) if key == "values" else 3 - len(values))
    assert selected(anchor.to_sql(), data) == [rows] * 2


def test_names_stay_text_in_a_terminal():
    data = pd.DataFrame({"a\x1b[2J\nb": ["\x07x", "y"] * 50})
    text = str(TabularExplainer(lambda b: b.iloc[:, 0] == "y", data).anchor(data.iloc[0]))
    assert text.startswith("IF   a\\x1b[2J\\nb is \\x07x\n")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ([{"feature": "height", "low": 1}], "no feature 'height'"),
        ([{"feature": "age", "above": 1}], "not a condition"),
        ([{"feature": "age", "low": 50, "high": 40}], "No value meets"),
        ([{"feature": "age", "low": 500}], "No value in the data"),
        ([{"feature": "age", "low": "old"}], "holds numbers"),
        ([{"feature": "job", "low": 1}], "have no order"),
        ([{"feature": "job", "values": ["Nurse"]}], "it holds 'cook', 'nurse'"),
        ([{"segment": 3}], "not about a table"),
        ("age > 40", "list of conditions"),
    ],
)
def test_a_bad_rule_is_refused(people, rule, message):
    with pytest.raises(InputError, match=message):
        TabularExplainer(always, people).check(rule, prediction=1)
