"""A few rules describe the model, and say where they meet."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import limpet


@pytest.fixture(scope="module")
def summary(explainer, unseen):
    return explainer.summarize(unseen[:700], k=4, candidates=40)


def test_a_few_rules_predict_new_rows(summary, model, unseen):
    new = unseen[700:]
    predicted = summary.predict(new)
    covered = pd.notna(predicted)
    assert covered.mean() > 0.85
    assert (predicted[covered] == model(new)[covered]).mean() >= 0.95
    assert all(anchor.certified for anchor in summary.anchors)


def test_its_figures_are_those_of_its_rules(summary, model, unseen):
    rows = unseen[:700]
    applies = summary.applies(rows)
    assert np.allclose(summary.coverage_curve, np.maximum.accumulate(applies, axis=1).mean(axis=0))
    assert np.all(np.diff(summary.coverage_curve) > 0)
    assert summary.overlap == np.mean(applies.sum(axis=1) > 1)
    assert np.allclose(np.diag(summary.overlaps), applies.mean(axis=0))
    right = summary.predict(rows) == model(rows)
    assert summary.precision == right[applies.any(axis=1)].mean()
    assert sum(c.count for c in summary.conflicts_seen) >= len(summary.conflicts(rows))


def test_it_loads_equal(summary, unseen, tmp_path):
    summary.save(tmp_path / "summary.json")
    loaded = limpet.load(tmp_path / "summary.json")
    assert (loaded, str(loaded)) == (summary, str(summary))
    assert np.array_equal(loaded.predict(unseen), summary.predict(unseen))


def test_rules_that_disagree_predict_nothing_and_say_so(summary, explainer, unseen):
    rules = [({"feature": "age", "high": 50}, "no"), ({"feature": "age", "low": 47}, "yes")]
    anchors = tuple(explainer.check([rule], prediction=label) for rule, label in rules)
    clashing = replace(summary, anchors=anchors, positions=(0, 1), coverage_curve=(0.5, 1.0))
    rows = unseen[:3].assign(age=[20, 49, 70])
    assert clashing.predict(rows).tolist() == ["no", None, "yes"]
    (conflict,) = clashing.conflicts(rows).itertuples()
    assert (conflict.position, conflict.rules, conflict.predictions) == (1, (0, 1), ("no", "yes"))
    assert "higher precision, such as 0.99" in conflict.advice


def test_conflicts_on_the_summarized_rows_are_printed():
    data = np.random.default_rng(0).random((3000, 1))
    ex = limpet.TabularExplainer(lambda rows: rows[:, 0] > 0.5, data)
    summary = ex.summarize(data, k=2, candidates=10, precision=0.6)
    assert f"rules 1 and 2 disagree on {len(summary.conflicts(data)):,} rows" in str(summary)


def test_surrogates_are_picked_to_show_different_words():
    texts = ["good", "good", "good", "great"]

    def model(batch):
        return [0.5 * ("good" in text) + 0.3 * ("great" in text) for text in batch]

    summary = limpet.TextExplainer(model).summarize(texts, k=3, method="surrogate")
    assert summary.positions == (0, 3)
    assert summary.coverage == 1
    assert "Fewer than the 3 asked for" in str(summary)
    with pytest.raises(limpet.InputError, match="no rules"):
        summary.predict(texts)


def test_bad_arguments_are_named(explainer, xs):
    for options, message in [({"k": 0}, "k must"), ({"method": "lime"}, "method cannot")]:
        with pytest.raises(limpet.InputError, match=message):
            explainer.summarize(xs, **options)
    with pytest.raises(limpet.InputError, match="nothing to summarize"):
        explainer.summarize(xs[:0])


def test_a_rule_on_one_line_has_parentheses_round_its_alternatives():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"job": rng.choice(list("abcde"), 600), "age": rng.integers(90, size=600)})
    explainer = limpet.TabularExplainer(lambda t: t.job.isin(["a", "b"]) & (t.age > 40), data)
    rules = explainer.anchor_many(data[data.job.eq("a") & data.age.gt(60)][:1]).to_frame()["rule"]
    assert "(job is a or b)" in rules.iloc[0]
