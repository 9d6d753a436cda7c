"""Testing hand-written and saved rules."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import limpet
from limpet import InputError, TabularExplainer
from limpet.generators import KDE

DATA = pd.DataFrame(np.random.default_rng(0).integers(20, 80, (3000, 2)), columns=["age", "hours"])
X = {"age": 70, "hours": 30}


def explainer(limit=40, **options):
    return TabularExplainer(lambda b: np.where(b["age"] > limit, "old", "young"), DATA, **options)


@pytest.mark.parametrize(
    ("low", "status"), [(40, "certified"), (30, "refuted"), (38, "out_of_budget")]
)
def test_a_hand_written_rule_is_certified_refuted_or_left_open(low, status):
    anchor = explainer().check([{"feature": "age", "low": low}], prediction="old", budget=1000)
    assert anchor.status == status
    assert anchor.precision == pytest.approx(39 / (79 - low), abs=0.04)
    assert anchor.coverage == (DATA["age"] > low).mean()
    assert str(anchor).count("Certified") == (status == "certified")


def test_an_instance_gives_the_conclusion_and_must_meet_the_rule():
    rule = [{"feature": "hours", "high": 50}, {"feature": "age", "low": 45}]
    anchor = explainer().check(rule, X)
    assert (anchor.status, anchor.prediction) == ("certified", "old")
    assert [step.condition.feature for step in anchor.steps] == ["age", "hours"]
    with pytest.raises(InputError, match="does not meet the rule"):
        explainer().check(rule, {"age": 30, "hours": 30})
    with pytest.raises(InputError, match="needs a conclusion"):
        explainer().check(rule)


def test_two_bounds_on_one_feature_join():
    rule = [{"feature": "age", "low": 45}, {"feature": "age", "high": 60}]
    assert "45 < age ≤ 60" in str(explainer().check(rule, prediction="old"))


def test_a_saved_rule_is_repeated_on_a_new_model(tmp_path):
    anchor = explainer().anchor(X, precision=0.9, generator=KDE(0.1))
    anchor.save(tmp_path / "rule.json")
    assert limpet.load(tmp_path / "rule.json") == anchor
    again = explainer().check(tmp_path / "rule.json")
    assert (again.status, again.settings.precision, again.generator) == ("certified", 0.9, KDE(0.1))
    assert again.conditions == anchor.conditions
    # The saved conclusion is tested, even where the new model says otherwise of the instance.
    changed = explainer(limit=75).check(anchor.to_dict())
    assert (changed.status, changed.prediction) == ("refuted", "old")


def test_a_saved_rule_brings_its_threshold():
    def risk(batch):
        return np.column_stack([1 - batch["age"] / 200, batch["age"] / 200])

    anchor = TabularExplainer(risk, DATA, threshold=0.3).anchor(X)
    assert TabularExplainer(risk, DATA).check(anchor).certified
    assert TabularExplainer(risk, DATA, threshold=0.5).check(anchor).status == "refuted"


def test_a_result_cannot_be_changed_and_keep_its_certificate():
    anchor = explainer().anchor(X)
    with pytest.raises(dataclasses.FrozenInstanceError):
        anchor.status = "refuted"
    edited = anchor.to_dict()
    edited["conditions"][0]["low"] = 20
    with pytest.raises(InputError, match="not the ones that were tested"):
        explainer().check(edited)
    assert explainer().check(edited["conditions"], X).status == "refuted"


def test_a_saved_class_is_matched_by_name_and_never_by_position():
    numbered = LogisticRegression().fit(DATA, (DATA["age"] > 50).astype(int))
    named = LogisticRegression().fit(DATA, np.where(DATA["age"] > 50, "aged", "young"))
    anchor = TabularExplainer(numbered, DATA, class_names=["junior", "senior"]).anchor(X)
    with pytest.raises(InputError, match="concludes 'senior'"):
        TabularExplainer(named, DATA).check(anchor)
    again = TabularExplainer(named, DATA, class_names=["senior", "junior"]).check(anchor)
    assert (again.status, again.prediction) == ("certified", "aged")
    swapped = TabularExplainer(numbered, DATA, class_names=["senior", "junior"])
    assert swapped.check(anchor).status == "refuted"
    with pytest.raises(InputError, match="another of its classes"):
        TabularExplainer(named, DATA, class_names=["young", "aged"])


def test_too_little_data_is_refused_or_flagged():
    def model(batch):
        return batch["age"] > 40

    with pytest.raises(InputError, match="one row"):
        TabularExplainer(model, DATA[:1]).anchor(X)
    assert "only 5 rows" in str(TabularExplainer(model, DATA[:5]).anchor(X))
