"""Each kind of column makes the condition that one would expect."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from limpet import TabularExplainer


def explain(model, data, x, **options):
    anchor = TabularExplainer(model, data, **options).anchor(x)
    assert anchor.certified
    return anchor, anchor.to_dict()["conditions"]


def test_a_missing_value_is_a_condition(people):
    x = people[people["income"].isna()].iloc[0]
    anchor, rule = explain(lambda b: b["income"].isna(), people, x)
    assert rule == [{"feature": "income", "values": [], "missing": True}]
    assert "income is missing" in str(anchor)


def test_a_range_says_whether_missing_values_meet_it(people):
    x = people[people["income"] < 5000].iloc[0]
    _, (strict,) = explain(lambda b: b["income"] < 20_000, people, x)
    _, (lenient,) = explain(lambda b: ~(b["income"] >= 20_000), people, x)
    assert (strict["missing"], lenient["missing"]) == (False, True)


def test_a_rule_on_an_unseen_category_covers_nothing(people):
    x = people.iloc[0].to_dict() | {"colour": "teal"}
    anchor, rule = explain(lambda b: b["colour"] == "teal", people, x)
    assert rule == [{"feature": "colour", "values": ["teal"], "missing": False}]
    assert anchor.coverage == 0
    assert "outside the range of the data in colour" in str(anchor)


def test_categories_join_into_sets_and_long_ones_into_exclusions():
    data = pd.DataFrame({"letter": list("abcdefghijkl") * 50, "other": list("xy") * 300})
    _, short = explain(lambda b: b["letter"].isin(list("abc")), data, data.iloc[0])
    _, long = explain(lambda b: b["letter"].isin(list("kl")), data, data.iloc[0])
    assert (short[0]["values"], long[0]["excluded"]) == (["a", "b", "c"], ["k", "l"])


def test_one_rare_category_among_many():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"shop": rng.integers(500, size=5000).astype(str), "n": rng.random(5000)})
    _, rule = explain(lambda b: b["shop"] == "417", data, {"shop": "417", "n": 0.5})
    assert rule == [{"feature": "shop", "values": ["417"], "missing": False}]


def test_a_constant_is_skipped_and_a_mostly_zero_column_is_still_split():
    data = np.column_stack([np.full(100, 7), [0] * 95 + [1, 2, 40, 800, 900]])
    _, (condition,) = explain(lambda b: b[:, 1] > 500, data, [7, 800])
    assert condition["feature"] == "x1"
    assert 40 <= condition["low"] < 800
    assert condition["high"] is None


def test_a_date_is_ordered_and_cut_at_a_round_moment(people):
    x = people[people["joined"] > "2022-03-01"].iloc[0]
    _, (condition,) = explain(lambda b: b["joined"] > "2021-06-01", people, x)
    assert condition["feature"] == "joined"
    assert "2021-05-01" <= condition["low"] <= "2021-07-20"
    assert len(condition["low"]) == len("2021-06-01")


def test_codes_stay_codes_and_show_their_names():
    data = np.random.default_rng(0).integers(3, size=(300, 2)).astype(float)
    options = {"categorical": {"pet": ["cat", "dog", "fish"]}, "feature_names": ["pet", "n"]}
    anchor, rule = explain(lambda b: b[:, 0] == 1, data, [1, 0], **options)
    assert rule == [{"feature": "pet", "values": [1], "missing": False}]
    assert "pet is dog" in str(anchor)


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize("dtype", [bool, int, float])
def test_a_one_hot_group_is_one_feature(drop_first, dtype):
    pets = pd.DataFrame({"age": range(300), "pet": ["cat", "dog", "fish"] * 100})
    data = pd.get_dummies(pets, drop_first=drop_first, dtype=dtype)
    groups = {"pet": list(data.columns[1:])}

    def model(batch):
        assert batch.dtypes.equals(data.dtypes)
        assert batch[groups["pet"]].sum(axis=1).isin([1 - drop_first, 1]).all()
        return batch["pet_dog"] == 1

    anchor, _ = explain(model, data, data.iloc[1], groups=groups)
    assert "IF   pet = dog\n" in str(anchor)
    assert anchor.applies(data).tolist() == (pets["pet"] == "dog").tolist()


def test_a_whole_pipeline_is_explained_in_raw_units():
    data = pd.DataFrame({"age": np.random.default_rng(0).normal(40, 10, 1000)})
    scaler = make_column_transformer((StandardScaler(), ["age"]))
    pipeline = make_pipeline(scaler, LogisticRegression()).fit(data, data["age"] > 45)
    _, (condition,) = explain(pipeline, data, {"age": 60})
    assert condition["low"] == pytest.approx(45, abs=1.5)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_duration_is_a_number_of_its_largest_whole_unit(convert, tmp_path):
    data = convert(pd.DataFrame({"wait": pd.to_timedelta([None, *range(20)] * 20, unit="D")}))

    def model(batch):
        return np.asarray(batch["wait"]) > np.timedelta64(10, "D")

    anchor, _ = explain(model, data, data[15:16])
    assert "IF   wait > 10 days\n" in str(anchor)
    assert anchor.applies(data).tolist() == model(data).tolist()
    anchor.save(tmp_path / "rule.json")
    assert TabularExplainer(model, data).check(tmp_path / "rule.json").certified


@pytest.mark.parametrize("sign", [1, -1])
def test_infinity_can_be_told_from_every_number(sign):
    data = np.append(np.random.default_rng(0).normal(size=540), [sign * np.inf] * 60)[:, None]
    anchor, _ = explain(lambda b: np.isinf(b[:, 0]), data, data[-1])
    assert anchor.coverage == 0.1


def test_a_category_with_a_comma_is_quoted():
    data = pd.DataFrame({"home": ["Paris, TX", "Rome", "Oslo"] * 50})
    anchor, _ = explain(lambda b: b["home"] == "Oslo", data, data.iloc[0])
    assert "home is “Paris, TX” or Rome" in str(anchor)
