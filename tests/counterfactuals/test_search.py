"""Targets, statuses, budgets and saving."""

import numpy as np
import pytest

import limpet
from limpet.targets import At, Between, Not

DATA = np.random.default_rng(0).normal(size=(400, 3))
X = np.zeros(3)


def explain(model, data=DATA, x=X, explainer=None, **options):
    return limpet.TabularExplainer(model, data, **explainer or {}).counterfactuals(x, **options)


def total(rows):
    return rows.sum(axis=1)


def above_one(rows):
    return total(rows) > 1


@pytest.mark.parametrize("to", [(2, None), (None, -4), Between(1.5, 1.501)])
def test_a_regression_goes_to_a_range(to):
    result = explain(total, to=to)
    low, high = (to.low, to.high) if isinstance(to, Between) else to
    values = total(result.examples)
    assert result.status == "found"
    assert np.array_equal(values.clip(low, high), result.predictions)
    assert np.array_equal(values, result.predictions)


def test_a_regression_needs_a_range_that_it_is_not_in():
    with pytest.raises(limpet.InputError, match=r"to=\(low, high\)"):
        explain(total)
    with pytest.raises(limpet.InputError, match="already predicts between -1 and 1"):
        explain(total, to=(-1, 1))


def test_the_user_s_threshold_decides():
    result = explain(lambda rows: 1 / (1 + np.exp(2 - total(rows))), explainer={"threshold": 0.3})
    chances = 1 / (1 + np.exp(2 - total(result.examples)))
    assert ((chances >= 0.3) & (chances < 0.5)).tolist() == [True] * 3
    assert "decision threshold 0.3" in str(result)


def test_one_label_of_several_is_gained_or_lost():
    options = {"explainer": {"task": "multilabel", "class_names": ["a", "b", "c"]}, "n": 1}
    x = np.array([1.0, 0, 0])
    assert explain(lambda rows: rows, x=x, to="c", **options).predictions == [(True, False, True)]
    assert explain(lambda rows: rows, x=x, to=Not(At(0)), **options).predictions == [(False,) * 3]


def test_a_function_is_a_target():
    result = explain(total, to=lambda output: 2 < output < 3)
    assert [2 < value < 3 for value in result.predictions] == [True] * 3


def test_falling_short_never_reads_as_success():
    flags = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    fewer = explain(lambda rows: rows.all(axis=1), flags, [0, 0])
    none = explain(lambda rows: np.zeros(len(rows), int))
    poor = explain(above_one, budget=1)
    assert (fewer.status, fewer.examples.tolist()) == ("fewer_than_asked", [[1, 1]])
    assert (none.status, none.examples.shape, none.changes) == ("none_found", (0, 3), [])
    assert poor.status == "out_of_budget"
    verdicts = [str(result).splitlines()[1].partition(":")[0] for result in (fewer, none, poor)]
    assert verdicts == ["FEWER THAN ASKED", "NONE FOUND", "OUT OF BUDGET"]


@pytest.mark.parametrize("budget", [2, 7, 40, 300, 5000])
def test_the_cost_is_what_the_model_saw_and_fits_the_budget(budget):
    seen = []

    def model(rows):
        seen.append(len(rows))
        return above_one(rows)

    result = explain(model, budget=budget)
    assert (result.cost.rows, result.cost.calls) == (sum(seen), len(seen))
    assert sum(seen) <= budget
    assert above_one(result.examples).all()
    assert result.status in (("found",) if budget >= 40 else ("found", "out_of_budget"))


def test_a_time_out_is_flagged():
    assert explain(above_one, timeout=1e-9).status == "out_of_budget"


def test_an_example_that_fails_on_its_own_is_replaced():
    def model(rows):  # a little more lenient in large batches
        return total(rows) > (1 if len(rows) > 3 else 1.2)

    assert model(explain(model).examples).tolist() == [True] * 3


def test_a_seed_gives_one_answer_and_a_saved_one_loads_equal(tmp_path):
    result = explain(above_one)
    assert result.status == "found"
    assert result == explain(above_one, explainer={"batch_size": 7})
    result.save(tmp_path / "result.json")
    loaded = limpet.load(tmp_path / "result.json")
    assert (loaded, loaded.changes, str(loaded)) == (result, result.changes, str(result))
    assert np.array_equal(loaded.examples, result.examples)
