"""Large input: what is refused, and the shortcuts that must not change an answer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import limpet
from limpet.tabular.conditions import Interval
from limpet.tabular.rules import forced
from limpet.tabular.table import Table
from limpet.text.schema import TextSchema, Word, find_in_order
from limpet.text.units import pattern_for


def uncalled(batch):
    raise AssertionError("The model was called.")


@pytest.mark.parametrize(
    ("piece", "times", "message"),
    [("so ", 50_001, "more than 50,000 units"), ("o", 5_000_001, "limit is 5,000,000")],
)
def test_a_text_past_a_limit_is_refused(piece, times, message):
    with pytest.raises(limpet.InputError, match=message):
        limpet.TextExplainer(uncalled).surrogate(piece * times)


def test_beam_search_refuses_a_wide_table():
    data = np.random.default_rng(0).random((20, 501))
    explainer = limpet.TabularExplainer(lambda rows: rows[:, 0] > 0.5, data)
    with pytest.raises(limpet.InputError, match="limit of BeamSearch is 500"):
        explainer.anchor(data[0], search=limpet.BeamSearch())


def test_a_wide_table_has_a_smaller_budget():
    data = np.random.default_rng(0).random((20, 1000))
    explainer = limpet.TabularExplainer(lambda rows: rows[:, 0] > 0.5, data)
    assert explainer.anchor(data[0]).settings.budget == 50_000


def test_a_long_column_is_resampled_evenly_from_the_values_that_meet_the_rule():
    table = Table(np.arange(200_000.0)[:, None])
    rule, broken = (Interval("x0", 99_999, None, False),), np.zeros(20_000, dtype=int)
    (drawn,) = forced(table, table.read([150_000]), [rule], broken, np.random.default_rng(0))
    counts, _ = np.histogram(drawn, bins=10, range=(100_000, 200_000))
    assert counts.sum() == len(broken)
    assert abs(counts - 2000).max() < 200


def test_a_counterfactual_reaches_the_extreme_of_a_long_column():
    data = np.random.default_rng(0).random((250_000, 1))
    data[-1] = 50
    explainer = limpet.TabularExplainer(lambda rows: rows[:, 0] > 10, data)
    assert explainer.counterfactuals(data[0], n=1).status == "found"


def test_a_model_that_changes_its_frame_does_not_change_the_next():
    data = pd.DataFrame({"pet": ["cat", "dog"] * 50, "size": pd.Categorical(["s", "l"] * 50)})

    def model(frame):
        assert frame.columns.name is None
        assert set(frame["pet"]) <= {"cat", "dog"}
        answer = (frame["pet"] == "cat").to_numpy()
        frame.loc[:, "pet"], frame.columns.name = "eel", "changed"
        return answer

    assert limpet.TabularExplainer(model, data).anchor(data.iloc[0]).certified


PIECES = st.sampled_from([*"ab .,'-1\n!é\u0301中ア", "ab", "Mr.", "--", ".."])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(PIECES, max_size=14).map("".join),
    st.sampled_from(["words", "sentences", "characters", "custom"]),
    st.data(),
)
def test_a_rule_applies_as_if_the_whole_text_were_split(text, kind, data):
    known = [*pattern_for(kind, text.split() or ["a"]).findall(text), "a", "ab", "."]
    wanted = data.draw(st.lists(st.sampled_from(known), min_size=1, max_size=3))
    expected = find_in_order(wanted, pattern_for(kind, wanted).findall(text)) is not None
    rule = tuple(Word(text=unit) for unit in wanted)
    assert TextSchema(kind).applies(rule, [text]).tolist() == [expected]
