"""Shared rules fit their rows, and are certified again."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

import limpet
from limpet.anchors.search import Search
from limpet.generators import Observed
from limpet.targets import Between


def test_a_reused_anchor_is_about_its_own_row(model, explainer, unseen):
    rows = unseen[:400].copy()
    rows.loc[[0, 7], "age"], rows.loc[9, "job"] = 200, "baker"
    batch = explainer.anchor_many(rows, reuse=True)
    assert batch.to_frame().reused.mean() > 0.8
    assert [anchor.prediction for anchor in batch] == list(model(rows))
    assert [anchor.target.label for anchor in batch] == list(model(rows))
    assert [anchor.instance[0] for anchor in batch] == list(rows.ref)
    assert all(batch[row].applies(rows[row : row + 1])[0] for row in range(0, 400, 3))
    assert [row for row in range(400) if "outside the range" in str(batch[row])] == [0, 7, 9]
    reused = next(anchor for anchor in batch if anchor.reused)
    assert reused.certified
    assert reused.settings.confidence == 0.95
    assert "Reused" in str(reused)
    assert limpet.Anchor.from_dict(reused.to_dict()) == reused


def test_the_tests_of_shared_rules_spend_at_most_delta(explainer, unseen, tmp_path):
    explainer.anchor_many(unseen[:300], reuse=True, checkpoint=tmp_path / "run")
    tasks = [json.loads(line)["task"] for line in (tmp_path / "run").read_text().splitlines()[1:]]
    deltas = [float(task.split()[-1]) for task in tasks if "delta" in task]
    assert len(deltas) > 2
    assert sum(deltas) <= 0.05


@dataclass(frozen=True)
class NoConditions(Search):
    def run(self, probe, judge):
        yield from judge.accepts(())


def test_a_rule_that_was_certified_by_luck_is_not_shared_or_picked():
    data = np.random.default_rng(0).normal(size=(2000, 2))

    def explainer():
        calls = []

        def model(rows):  # kind to the first certificates only
            calls.append(len(rows))
            return (rows[:, 0] > -1) | (sum(size > 100 for size in calls) < 2)

        return limpet.TabularExplainer(model, data)

    batch = explainer().anchor_many(data[:10], reuse=True, search=NoConditions())
    assert batch[0].status == "refuted"
    assert not any(anchor.reused for anchor in batch)
    assert "NO RULES" in str(explainer().summarize(data[:1], search=NoConditions()))


def test_a_held_out_row_is_not_evidence_twice():
    data, seen = np.random.default_rng(0).normal(size=(5000, 2)), []

    def model(rows):
        seen.append(set(rows[:, 0]))
        return np.ones(len(rows), dtype=int)

    ex = limpet.TabularExplainer(model, data)
    ex.anchor(data[0], generator=Observed(), search=NoConditions())
    first = max(seen, key=len)
    batch = ex.anchor_many(data[:5], reuse=True, generator=Observed(), search=NoConditions())
    assert batch[1].reused
    assert len(seen[-1]) == batch[1].draws
    assert not first & seen[-1]


def test_a_regression_shares_only_a_range_that_is_the_same():
    data = np.random.default_rng(0).random((2000, 2))
    ex = limpet.TabularExplainer(lambda rows: rows[:, 0], data)
    high = data[data[:, 0] > 0.6][:12]
    assert not ex.anchor_many(high, reuse=True).to_frame().reused.any()
    batch = ex.anchor_many(high, reuse=True, target=Between(0.5))
    assert batch.to_frame().reused.any()
    assert [anchor.prediction for anchor in batch] == list(high[:, 0])


def test_a_text_takes_a_rule_only_if_it_holds_around_that_text():
    def model(texts):
        return ["good" in text and ("not" not in text or "only" in text) for text in texts]

    texts = ["good film", "a good story", "not only good", "dull", "so very good", "bad"]
    batch = limpet.TextExplainer(model).anchor_many(texts, reuse=True)
    assert [batch[row].reused for row in (1, 2, 4)] == [True, False, True]
    assert [anchor.instance for anchor in batch] == texts
    assert [(c.position, c.text) for c in batch[4].conditions] == [(2, "good")]


def test_images_need_one_mask():
    ex = limpet.ImageExplainer(lambda batch: batch[:, 0, 0] > 0.5)
    with pytest.raises(limpet.InputError, match="one mask"):
        ex.anchor_many(np.zeros((2, 8, 8)), reuse=True)


def test_a_generator_that_may_depend_on_the_row_is_tested_around_each(explainer, unseen):
    class Own(limpet.generators.Generator):
        domains = ("tables",)
        space = limpet.generators.Resample.space

    young = unseen[unseen.age < 30][:5]
    for generator, own_draws in [(Own(), True), (None, False)]:
        last = explainer.anchor_many(young, reuse=True, generator=generator)[-1]
        assert last.reused
        assert (last.cost.rows >= last.draws) == own_draws
