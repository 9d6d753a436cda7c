import dataclasses

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from limpet import InputError, TabularExplainer

SLOPES = np.array([2.0, -0.05, 0.0, 1.0])


def line(rows):
    return rows @ SLOPES + 3


def curve(rows):
    return np.tanh(2 * rows[:, 0] + rows[:, 1] / 10)


@pytest.mark.parametrize("local_model", ["linear", "statistics", LinearRegression()])
def test_a_linear_model_is_recovered_and_survives_saving(numbers, reloaded, local_model):
    surrogate = TabularExplainer(line, numbers).surrogate(numbers[0], local_model=local_model)
    assert surrogate.slopes.to_numpy() == pytest.approx(SLOPES, abs=1e-6)
    assert surrogate.intercept == pytest.approx(3)
    assert surrogate.local_value == pytest.approx(surrogate.prediction)
    assert surrogate.fidelity.r2 == pytest.approx(1)
    assert surrogate.converged
    assert reloaded(surrogate) == surrogate
    assert reloaded(surrogate).predict(numbers) == pytest.approx(line(numbers), abs=1e-5)


def test_weights_do_not_depend_on_units(numbers):
    units = np.array([1e6, 1e-6, 1, 1])
    plain = TabularExplainer(line, numbers).surrogate(numbers[0])
    scaled = TabularExplainer(lambda rows: line(rows / units), numbers * units)
    weights = scaled.surrogate(numbers[0] * units).weights
    assert weights.to_numpy() == pytest.approx(plain.weights.to_numpy(), rel=0.05, abs=1e-6)


def test_the_text_shows_intercept_units_and_both_values(numbers):
    text = str(TabularExplainer(line, numbers).surrogate([1, 0, 0, 0]))
    assert "Intercept 3, local value 5, model value 5" in text
    assert "+2 per unit" in text


def test_the_gap_is_not_hidden(numbers):
    surrogate = TabularExplainer(lambda rows: abs(rows[:, 0]), numbers).surrogate(np.zeros(4))
    assert surrogate.prediction == 0
    assert surrogate.fidelity.gap == surrogate.local_value > 0.1
    assert "fits poorly" in str(surrogate)


def test_fidelity_is_held_out():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(200, 30))
    explainer = TabularExplainer(lambda rows: rng.normal(size=len(rows)), data)
    assert explainer.surrogate(data[0], local_model=LinearRegression(), budget=60).fidelity.r2 < 0


def test_unused_features_are_seldom_beyond_three_standard_errors(numbers):
    explainer = TabularExplainer(curve, numbers)
    surrogates = [explainer.surrogate(x) for x in numbers[:40]]
    beyond = np.array([s.weights.abs() > 3 * s.standard_errors for s in surrogates])
    assert beyond[:, 2:].mean() < 0.1
    assert beyond[:, 0].mean() > 0.8


def test_max_features_keeps_the_terms_that_matter(numbers):
    for local_model in ["linear", "tree", "statistics"]:
        explainer = TabularExplainer(line, numbers)
        surrogate = explainer.surrogate(numbers[0], max_features=2, local_model=local_model)
        assert list(surrogate.weights.index[surrogate.weights != 0]) == ["x0", "x3"]


def test_a_tree_prints_the_rule_that_it_follows(mixed, reloaded):
    explainer = TabularExplainer(lambda rows: (rows.rooms > 3).to_numpy(float), mixed)
    surrogate = explainer.surrogate(mixed[mixed.rooms == 4].iloc[0], local_model="tree")
    assert [rule.partition(" (")[0] for rule in surrogate.rules] == [
        "IF rooms > 3 THEN 1",
        "IF rooms ≤ 3 THEN 0",
    ]
    assert surrogate.weights["rooms"] == 1
    assert (reloaded(surrogate).predict(mixed) == (mixed.rooms > 3)).all()


def test_statistics_change_one_feature_at_a_time(mixed):
    explainer = TabularExplainer(lambda rows: 1.0 + (rows.job == "cook").to_numpy(), mixed)
    surrogate = explainer.surrogate(mixed[mixed.job == "cook"].iloc[0], local_model="statistics")
    assert surrogate.statistics.loc["job"].tolist()[:3] == [1, 1, 0]
    assert surrogate.statistics.loc["rooms"].tolist()[:3] == [2, 2, 0]
    assert surrogate.weights["job"] == 1


def test_a_transform_gives_the_terms(numbers, reloaded):
    def product(rows):
        return pd.DataFrame({"product": rows[:, 0] * rows[:, 3], "other": rows[:, 1]})

    explainer = TabularExplainer(lambda rows: 4 * rows[:, 0] * rows[:, 3], numbers)
    surrogate = explainer.surrogate(numbers[0], transform=product)
    assert surrogate.slopes.to_dict() == pytest.approx({"product": 4, "other": 0}, abs=1e-6)
    loaded = reloaded(surrogate)
    assert loaded == surrogate
    with pytest.raises(InputError, match="function product"):
        loaded.predict(numbers)
    restored = dataclasses.replace(loaded, transform=product)
    assert restored.predict(numbers) == pytest.approx(4 * product(numbers)["product"], abs=1e-6)


def test_a_nonlinear_regressor_predicts_until_it_is_saved(numbers, reloaded):
    forest = ExtraTreesRegressor(5, random_state=0)
    surrogate = TabularExplainer(curve, numbers).surrogate(numbers[0], local_model=forest)
    assert surrogate.weights.idxmax() == "x0"
    assert surrogate.predict(numbers[:1]) == pytest.approx(surrogate.local_value)
    assert not hasattr(forest, "estimators_")
    with pytest.raises(InputError, match="your own regressor"):
        reloaded(surrogate).predict(numbers)


def test_a_few_strong_columns_are_found_among_more_columns_than_rows():
    data = np.random.default_rng(0).normal(size=(300, 2000))
    explainer = TabularExplainer(lambda rows: rows[:, 7:10].sum(axis=1), data)
    surrogate = explainer.surrogate(data[0], budget=300)
    assert set(surrogate.weights.nlargest(3).index) == {"x7", "x8", "x9"}
    assert surrogate.fidelity.r2 > 0.9
    assert "few samples" in str(surrogate)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"local_model": "ridge"}, "Choose one of"),
        ({"local_model": KNeighborsRegressor()}, "gives no weights"),
        ({"transform": "log"}, "Give a function"),
        ({"transform": lambda rows: rows[:1]}, "one row for each input"),
        ({"transform": lambda rows: ["a"] * len(rows)}, "array of numbers"),
        ({"transform": np.abs, "local_model": "statistics"}, "take no transform"),
        ({"max_features": 0}, "max_features"),
        ({"radius": -1}, "radius"),
        ({"label": 1}, "regression"),
        ({"label": 1, "target": abs}, "not both"),
    ],
)
def test_bad_options_name_the_fix(numbers, options, message):
    with pytest.raises(InputError, match=message):
        TabularExplainer(line, numbers).surrogate(numbers[0], **options)


def test_the_slope_of_a_date_is_per_day():
    data = pd.DataFrame({"due": pd.date_range("2024-01-01", periods=300)})
    explainer = TabularExplainer(lambda rows: 2.0 * rows.due.dt.dayofyear, data)
    assert "+2 per day" in str(explainer.surrogate(data.iloc[[150]]))
