"""Counterfactual rows are valid, distinct, small, and within their limits."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import limpet

PETS = ["pet_cat", "pet_dog", "pet_fish"]


def make_people(count=600):
    rng = np.random.default_rng(0)
    pet = rng.integers(3, size=count)
    return pd.DataFrame(
        {
            "ref": [f"R{i}" for i in range(count)],
            "customer_id": rng.permutation(count),
            "age": rng.integers(18, 70, count),
            "hours": rng.integers(10, 60, count).astype("int8"),
            "income": np.where(rng.random(count) < 0.1, np.nan, rng.normal(40, 10, count)),
            "score": rng.random(count).astype("float32"),
            "job": pd.Categorical(rng.choice(["clerk", "nurse", "pilot"], count)),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 900, count), "D"),
            **{name: pet == code for code, name in enumerate(PETS)},
        }
    )


PEOPLE = make_people()
X = PEOPLE.iloc[[0]].assign(
    age=30,
    hours=np.int8(20),
    income=35.0,
    job=pd.Categorical(["clerk"], PEOPLE.job.cat.categories),
    joined=pd.to_datetime(["2021-06-01"]).astype(PEOPLE.joined.dtype),
    pet_cat=True,
    pet_dog=False,
    pet_fish=False,
)


def approves(rows):
    points = (rows.hours > 45) | (rows.income > 55) | (rows.job == "pilot") | (rows.age > 60)
    return np.where(points | rows.pet_dog | (rows.joined < "2020-03-01"), "yes", "no")


def explainer(model=approves, **options):
    return limpet.TabularExplainer(model, PEOPLE, groups={"pet": PETS}, **options)


def test_examples_are_valid_diverse_and_in_the_type_of_the_data():
    result = explainer().counterfactuals(X, n=6)
    assert result.status == "found"
    assert list(approves(result.examples)) == result.predictions == ["yes"] * 6
    assert (result.examples.dtypes == PEOPLE.dtypes).all()
    assert (result.examples[PETS].sum(axis=1) == 1).all()
    single = [{name} for name in ("age", "hours", "income", "job", "joined", "pet")]
    assert sorted(map(set, result.changes), key=str) == single


def test_changes_stop_close_to_the_boundary():
    changes = {k: v for c in explainer().counterfactuals(X, n=6).changes for k, v in c.items()}
    assert changes["job"] == ("clerk", "pilot")
    assert changes["pet"] == ("pet_cat", "pet_dog")
    assert 46 <= changes["hours"][1] <= 49
    assert 55 < changes["income"][1] < 59
    assert "2020-01-15" < changes["joined"][1] < "2020-03-01"


def test_the_model_only_sees_intact_ids_and_the_data_s_dtypes():
    def strict(rows):
        assert (rows.dtypes == PEOPLE.dtypes).all()
        assert set(rows.ref) == set(X.ref)
        assert set(rows.customer_id) == set(X.customer_id)
        return np.full(len(rows), "no")

    assert explainer(strict).counterfactuals(X).status == "none_found"


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    row=st.integers(0, len(PEOPLE) - 1),
    frozen=st.sets(st.sampled_from(["age", "joined", "pet"])),
    hours=st.tuples(st.integers(0, 70), st.integers(0, 30)),
    least_score=st.floats(0, 1.5),
    jobs=st.sets(st.sampled_from(["clerk", "nurse", "pilot"]), min_size=1),
)
def test_every_example_obeys_the_limits(row, frozen, hours, least_score, jobs):
    x, hours = PEOPLE.iloc[[row]], (hours[0], sum(hours))
    ranges = {"hours": hours, "score": (least_score, None), "job": sorted(jobs)}
    result = explainer().counterfactuals(x, frozen=frozen, ranges=ranges, budget=5000)
    examples = result.examples
    assert (result.status == "found") == (len(examples) == 3)
    assert (approves(examples) != approves(x)).all()
    assert not examples.duplicated().any()
    assert examples.hours.between(*hours).all()
    assert (examples.score.astype(float) >= least_score).all()
    assert examples.job.isin(jobs).all()
    assert (examples.income.isna() == x.income.isna().item()).all()
    for column in [c for name in frozen for c in (PETS if name == "pet" else [name])]:
        assert (examples[column] == x[column].item()).all()


def test_a_row_outside_its_range_moves_into_it():
    result = explainer().counterfactuals(X, ranges={"hours": (30, 35)})
    assert result.status == "found"
    assert [change["hours"] for change in result.changes] == [(20, 30)] * 3
    stuck = explainer().counterfactuals(X, frozen="hours", ranges={"hours": (30, 35)})
    assert stuck.status == "none_found"
    assert "hours lies outside its range" in str(stuck)


def test_a_range_can_reach_past_the_data_and_hold_dates():
    high = explainer(lambda rows: rows.age > 90).counterfactuals(X, ranges={"age": (None, 99)})
    assert high.examples.age.between(91, 99).all()
    assert high.status == "found"
    february = (datetime.date(2020, 2, 1), "2020-02-29")
    early = explainer().counterfactuals(X, vary=["joined"], ranges={"joined": february})
    assert early.status == "found"
    assert (early.examples.joined.dt.to_period("M") == "2020-02").all()


def test_a_missing_value_stays_missing_unless_ranges_names_it():
    x = X.assign(income=np.nan)
    assert explainer().counterfactuals(x, vary=["income"]).status == "none_found"
    filled = explainer().counterfactuals(x, n=1, vary=["income"], ranges={"income": (0, 70)})
    ((before, after),) = filled.changes[0].values()
    assert before is None
    assert 55 < after <= 70
    assert "income: missing →" in str(filled)


def test_codes_can_be_limited_by_their_names():
    data = np.random.default_rng(0).integers(3, size=(200, 2))
    names = {"categorical": {0: ["red", "green", "blue"]}, "feature_names": ["colour", "size"]}
    ex = limpet.TabularExplainer(lambda rows: rows[:, 0] > 0, data, **names)
    result = ex.counterfactuals([0, 1], n=1, ranges={"colour": ["red", "blue"]})
    assert result.changes == [{"colour": (0, 2)}]
    assert result.examples.dtype == data.dtype
    assert "colour: red → blue" in str(result)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_frames_give_the_same_changes(convert):
    data = PEOPLE[["age", "hours", "score"]]

    def model(rows):
        return np.asarray(rows["age"]) + np.asarray(rows["hours"]) > 100

    x = {"age": 40, "hours": 40, "score": 0.5}
    ours = limpet.TabularExplainer(model, convert(data)).counterfactuals(x)
    assert ours.changes == limpet.TabularExplainer(model, data).counterfactuals(x).changes
    assert ours.examples.schema == convert(data).schema
    assert model(ours.examples).tolist() == [True] * 3


def test_a_named_class_is_reached():
    x, y = load_iris(return_X_y=True)
    model = LogisticRegression(max_iter=500).fit(x, y)
    ex = limpet.TabularExplainer(model, x, class_names=["setosa", "versicolor", "virginica"])
    result = ex.counterfactuals(x[0], to="virginica")
    assert model.predict(result.examples).tolist() == [2, 2, 2]
    assert "so that the model predicts virginica" in str(result)


@pytest.mark.parametrize("method", ["predict_proba", "predict"])
def test_few_of_many_correlated_features_change(method):
    x, y = load_breast_cancer(return_X_y=True)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, y)
    ex = limpet.TabularExplainer(getattr(model, method), x)
    results = [ex.counterfactuals(row) for row in x[::60]]
    for row, result in zip(x[::60], results):
        assert (model.predict(result.examples) != model.predict([row])).tolist() == [True] * 3
    assert np.mean([len(change) for result in results for change in result.changes]) < 8


def test_labels_alone_find_a_change_that_needs_four_features_at_once():
    data = np.random.default_rng(0).normal(size=(2000, 12))
    ex = limpet.TabularExplainer(lambda rows: (rows[:, :4] > 0.5).all(axis=1), data)
    assert set(ex.counterfactuals(-np.ones(12), n=1).changes[0]) == {"x0", "x1", "x2", "x3"}


def test_of_two_equal_changes_the_realistic_one_comes_first():
    rng = np.random.default_rng(0)
    free, tied = rng.normal(size=(2, 3000))
    data = np.column_stack([tied, tied + rng.normal(0, 0.01, 3000), free])
    ex = limpet.TabularExplainer(lambda rows: (rows[:, 0] > 1) | (rows[:, 2] > 1.2), data)
    assert set(ex.counterfactuals(np.zeros(3), n=1).changes[0]) == {"x2"}


def test_a_wide_table_is_shrunk_to_what_matters():
    data = np.random.default_rng(0).normal(size=(300, 400))
    ex = limpet.TabularExplainer(lambda rows: (rows[:, [7, 300]] > 0.5).all(axis=1), data)
    assert {"x7", "x300"} == set(ex.counterfactuals(np.zeros(400), n=1).changes[0])


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"frozen": ["agee"]}, "no feature 'agee'"),
        ({"ranges": {"hours": (40, 20)}}, "low ≤ high"),
        ({"ranges": {"hours": (20.2, 20.8)}}, "whole"),
        ({"ranges": {"hours": ("a", "b")}}, "Give a number"),
        ({"ranges": {"job": ["baker"]}}, "'baker'.*'clerk'"),
        ({"ranges": {"job": []}}, "no category"),
        ({"ranges": [20, 35]}, "maps features"),
        ({"n": 0}, "n must be"),
        ({"generator": limpet.generators.Resample()}, "cannot make counterfactuals"),
    ],
)
def test_bad_limits_are_named(limits, message):
    with pytest.raises(limpet.InputError, match=message):
        explainer().counterfactuals(X, **limits)


def test_no_example_is_padded_with_a_change_that_does_nothing():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"sex": rng.choice(["f", "m"], 500), "fare": rng.random(500) * 80})
    explainer = limpet.TabularExplainer(lambda rows: rows["sex"] == "f", data)
    result = explainer.counterfactuals({"sex": "m", "fare": 25.0})
    assert (result.status, result.changes) == ("fewer_than_asked", [{"sex": ("m", "f")}])


def test_examples_that_repeat_a_change_say_so():
    data = pd.DataFrame({"debt": np.arange(100), "age": np.arange(100) * 7 % 60})
    one_way = limpet.TabularExplainer(lambda rows: rows.debt > 50, data)
    assert "repeat another's changes" in str(one_way.counterfactuals(data.iloc[2], n=2))
    two_ways = limpet.TabularExplainer(lambda rows: (rows.debt > 50) | (rows.age > 40), data)
    assert not two_ways.counterfactuals(data.iloc[2], n=2).notes
