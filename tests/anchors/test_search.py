"""The searches, on models whose best rule is known."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from limpet import BeamSearch, GuidedSearch, InputError, TabularExplainer
from limpet.generators import KDE, Observed
from limpet.targets import Between, Within

DATA = np.random.default_rng(0).random((4000, 12))
SEARCHES = pytest.mark.parametrize("search", [GuidedSearch(), BeamSearch()], ids=["guided", "beam"])


def row(**values):
    x = np.full(12, 0.4)
    x[[int(name[1:]) for name in values]] = list(values.values())
    return x


def features(anchor):
    return [condition.feature for condition in anchor.conditions]


def corner(batch):
    return (batch[:, 0] > 0.5) & (batch[:, 3] > 0.5)


@SEARCHES
def test_a_conjunction_gives_its_two_conditions(search):
    anchor = TabularExplainer(corner, DATA).anchor(row(x0=0.7, x3=0.7), search=search)
    assert anchor.certified
    assert features(anchor) == ["x0", "x3"]
    assert anchor.coverage == pytest.approx(0.25, abs=0.035)
    assert anchor.coverage == anchor.applies(DATA).mean()
    assert 0.95 <= anchor.precision_low <= anchor.precision
    assert anchor.data_precision > 0.93
    assert "of the data" in str(anchor)


@pytest.mark.parametrize("width", [0.1, 0.02])
def test_a_narrow_region_in_three_of_twelve_features(width):
    def model(batch):
        return (abs(batch[:, [1, 5, 9]] - [0.3, 0.6, 0.8]) < width).all(axis=1)

    anchor = TabularExplainer(model, DATA).anchor(row(x1=0.3, x5=0.605, x9=0.79))
    assert anchor.certified
    assert features(anchor) == ["x1", "x5", "x9"]
    assert ("surrogate()" in str(anchor)) == (width < 0.05)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (lambda b: (b[:, 0] > 0.5) ^ (b[:, 1] > 0.5), ["x0", "x1"]),
        (lambda b: (b[:, :2] > 0.7).all(axis=1) | (b[:, 2] < 0.2), ["x0", "x1"]),
        (lambda b: (b[:, :3] * 10).astype(int) @ [100, 10, 1], ["x0", "x1", "x2"]),
    ],
    ids=["xor", "one of two reasons", "a thousand classes"],
)
def test_a_model_that_is_not_additive_gets_no_idle_condition(model, expected):
    anchor = TabularExplainer(model, DATA).anchor(row(x0=0.85, x1=0.85, x2=0.55))
    assert anchor.certified
    assert features(anchor) == expected


def test_two_features_among_many():
    data = np.random.default_rng(0).random((1000, 300))
    x = np.full(300, 0.8)
    anchor = TabularExplainer(lambda b: corner(b[:, 200:]), data).anchor(x)
    assert (anchor.status, features(anchor)) == ("certified", ["x200", "x203"])


def test_steps_put_the_weightiest_condition_first():
    explainer = TabularExplainer(lambda b: (b[:, 0] > 0.3) & (b[:, 7] > 0.8), DATA)
    anchor = explainer.anchor(row(x0=0.9, x7=0.9))
    first, second = anchor.steps
    assert (first.condition.feature, second.condition.feature) == ("x7", "x0")
    assert first.precision == pytest.approx(0.7, abs=0.2)
    assert first.coverage > second.coverage == anchor.coverage
    assert second.precision == anchor.precision


def test_examples_keep_the_prediction_and_exceptions_lose_it():
    def model(batch):
        return (batch[:, 0] > 0.5) & (batch[:, 1] > 0.015)

    anchor = TabularExplainer(model, DATA).anchor(row(x0=0.9))
    assert len(anchor.examples) == 5
    assert 1 <= len(anchor.exceptions) <= 5
    assert model(anchor.examples).all()
    assert not model(anchor.exceptions).any()
    assert anchor.applies(np.vstack([anchor.examples, anchor.exceptions])).all()


@SEARCHES
def test_a_common_prediction_needs_no_condition(search):
    anchor = TabularExplainer(lambda b: b[:, 0] > 0.01, DATA).anchor(row(), search=search)
    assert (anchor.status, anchor.conditions, anchor.coverage) == ("certified", (), 1)
    assert "No condition is needed" in str(anchor)
    assert "base rate 9" in str(anchor)


@SEARCHES
def test_a_cap_on_length_is_kept_and_the_miss_is_flagged(search):
    explainer = TabularExplainer(corner, DATA)
    anchor = explainer.anchor(row(x0=0.9, x3=0.9), max_conditions=1, search=search)
    assert (anchor.status, len(anchor.conditions)) == ("not_reached", 1)
    assert anchor.precision == pytest.approx(0.5, abs=0.15)
    assert "NOT CERTIFIED" in str(anchor)
    assert "raise max_conditions" in str(anchor)


@pytest.mark.parametrize(("noise", "status"), [(0.025, "certified"), (0.15, "not_reached")])
def test_a_noisy_model_gets_a_short_rule_and_an_honest_status(noise, status):
    rng = np.random.default_rng(1)
    explainer = TabularExplainer(lambda b: (b[:, 0] > 0.5) ^ (rng.random(len(b)) < noise), DATA)
    anchor = explainer.anchor(row(x0=0.9))
    assert anchor.status == status
    assert "x0" in features(anchor)
    assert len(anchor.conditions) <= 2


@pytest.mark.parametrize("precision", [0.6, 0.9, 0.995])
def test_the_rule_is_as_precise_as_asked_and_not_much_more(precision):
    def model(batch):
        return batch[:, :3].sum(axis=1) > 1.8

    anchor = TabularExplainer(model, DATA).anchor(row(x0=0.9, x1=0.8, x2=0.7), precision=precision)
    fresh = np.random.default_rng(1).random((400_000, 12))
    assert anchor.certified
    assert precision <= model(fresh[anchor.applies(fresh)]).mean() <= precision + 0.35


def test_a_regression_is_anchored_to_a_stated_range():
    explainer = TabularExplainer(lambda b: 200 + 60 * b[:, 0] + 20 * b[:, 1], DATA)
    anchor = explainer.anchor(row())
    assert (anchor.status, features(anchor)) == ("certified", ["x0", "x1"])
    assert anchor.prediction == 232
    assert anchor.target.high - anchor.target.low == pytest.approx(18.3, abs=1)
    assert f"between {anchor.target.low:g} and {anchor.target.high:g}" in str(anchor)
    assert explainer.anchor(row(), target=Within(20)).coverage > anchor.coverage
    assert features(explainer.anchor(row(x0=0.9), target=Between(low=225))) == ["x0"]
    with pytest.raises(InputError, match="choose a target that holds here"):
        explainer.anchor(row(), target=Between(low=300))


def test_a_wider_beam_takes_effect():
    explainer, x = TabularExplainer(corner, DATA), row(x0=0.7, x3=0.7)
    greedy, wide = (explainer.anchor(x, search=BeamSearch(width=width)) for width in (1, 4))
    assert greedy.certified
    assert greedy.cost.rows < wide.cost.rows
    with pytest.raises(InputError, match="width"):
        BeamSearch(width=0)


def test_beam_search_goes_past_quartiles_when_it_must():
    explainer = TabularExplainer(lambda b: abs(b[:, 0] - 0.4) < 0.02, DATA[:, :3])
    anchor = explainer.anchor([0.4, 0.4, 0.4], search=BeamSearch())
    assert (anchor.status, features(anchor)) == ("certified", ["x0"])


def test_realistic_rows_give_shorter_rules_that_hold_on_unseen_ones():
    train, test, labels, _ = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(train, labels)
    explainer = TabularExplainer(model, train)
    default = [explainer.anchor(x) for x in test[:8]]
    near = [explainer.anchor(x, generator=KDE()) for x in test[:8]]
    assert all(anchor.certified for anchor in default + near)
    assert 2 * sum(len(a.conditions) for a in near) < sum(len(a.conditions) for a in default)
    assert "KDE()" in str(max(default, key=lambda anchor: len(anchor.conditions)))
    held = [(model.predict(test[a.applies(test)]) == a.prediction).mean() for a in near]
    assert np.mean(held) >= 0.95


def test_observed_sends_only_real_rows_and_says_when_they_are_too_few():
    forest = RandomForestClassifier(10, random_state=0).fit(DATA[:500], corner(DATA[:500]))
    real = {sample.tobytes() for sample in DATA}

    def model(batch):
        assert all(sample.tobytes() in real for sample in batch)
        return forest.predict(batch)

    x = DATA[(DATA[:, 0] < 0.2).argmax()]
    anchor = TabularExplainer(model, DATA[500:]).anchor(x, generator=Observed())
    assert anchor.certified
    assert "unseen real rows" in str(anchor)
    few = TabularExplainer(model, DATA[500:600]).anchor(x, generator=Observed())
    assert few.status == "not_reached"
    assert "too few" in str(few)


def test_features_that_offset_one_another_get_ranges_and_not_points():
    data, progress = load_diabetes(return_X_y=True, scaled=False)
    explainer = TabularExplainer(LinearRegression().fit(data, progress), data)
    for anchor in map(explainer.anchor, data[:3]):
        assert anchor.certified
        ranges = [c for c in anchor.conditions if None not in (c.low, c.high)]
        widths = [(c.high - c.low) / data[:, int(c.feature[1:])].std() for c in ranges]
        assert np.median(widths) > 0.15


def test_a_copy_that_the_model_ignores_is_rarely_named():
    data = np.column_stack([DATA[:300, :4], DATA[:300, :4] + 0.1 * DATA[:300, 4:8]])
    explainer = TabularExplainer(lambda b: b[:, :4].sum(axis=1) > 2, data)
    named = [name for x in data[:40] for name in features(explainer.anchor(x))]
    assert np.mean([name >= "x4" for name in named]) < 0.03


def test_a_table_of_categories_alone():
    data = np.random.default_rng(0).choice(["low", "mid", "high"], (500, 4))
    anchor = TabularExplainer(lambda b: (b[:, 1] == "high") & (b[:, 2] != "low"), data).anchor(
        ["low", "high", "mid", "low"]
    )
    assert str(anchor).startswith("IF   x1 is high\nAND  x2 is high or mid\n")
    assert anchor.certified
