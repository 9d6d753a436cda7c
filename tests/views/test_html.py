import html
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import limpet
from limpet.anchors.result import Step
from limpet.schema import Condition, Schema
from limpet.summaries.result import Conflict


def markup(result):
    return result._repr_html_().partition("</style>")[2]


def words(result):
    """What a reader sees, on one line."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup(result))).split())


def test_a_saved_result_looks_the_same(results, tmp_path):
    for name, result in results.items():
        shown = markup(result)
        assert not re.search(r"\bnan%|None\b(?! found)", re.sub(r'src=".*?"', "", shown)), name
        if not isinstance(result, limpet.Batch):
            result.save(tmp_path / "saved.json")
            assert markup(limpet.load(tmp_path / "saved.json")) == shown, name


def test_an_anchor_shows_its_rule_its_steps_and_its_exceptions(results):
    anchor = results["certified"]
    shown = words(anchor)
    for line in anchor.lines():
        assert re.sub(r"^(IF|AND|THEN) +", "", line) in shown
    assert markup(anchor).count('class="gauge precision"') == len(anchor.steps) > 1
    assert "Exceptions" in words(results["refuted"])


@pytest.mark.parametrize("status", ["not_reached", "out_of_budget", "refuted"])
def test_an_unproved_anchor_says_so_before_its_rule(results, status):
    anchor = results[status]
    shown = words(anchor)
    assert anchor.status == status and "✓" not in shown and "card good" not in markup(anchor)
    assert re.search("NOT CERTIFIED|REFUTED", shown).start() < shown.index("the model predicts")


def test_bars_are_in_proportion_and_on_the_side_of_their_sign(results):
    bars = re.findall(r'"fill" style="left:(.*?)%;width:(.*?)%', markup(results["text surrogate"]))
    good, dull = np.array(bars, dtype=float)[:2]
    assert good[1] / dull[1] == pytest.approx(0.5 / 0.2, rel=0.02)
    assert dull.sum() == pytest.approx(good[0], abs=0.2)


def test_a_tree_marks_the_one_leaf_of_the_instance(results):
    tree = results["tree"]
    (leaf,) = re.findall(r'node own leaf">(.*?)</div>', markup(tree), re.S)
    assert f">{tree.local_value:.3g}<" in leaf
    assert markup(tree).count(' leaf"') == len(tree.rules)


def test_words_are_marked_in_place(results, texts):
    assert re.search(r">a <mark class=.kept.[^>]*>good</mark> film", markup(results["text anchor"]))
    assert re.search(r'<mark class="down"[^>]*>dull</mark>', markup(results["text surrogate"]))
    assert "a <del>good</del> <ins>UNK</ins> film" in markup(results["text counterfactuals"])
    second = texts.check([{"position": 2, "text": "good"}], "good or good")
    assert ">good or <mark" in markup(second)


def test_right_to_left_text_keeps_its_direction_when_masked(texts):
    directions = re.findall(r'"passage" dir="(\w+)"', markup(texts.anchor("good הסרט היה מצוין")))
    assert len(directions) > 1 and set(directions) == {"rtl"}


def test_a_summary_shows_its_conflicts_and_features(results):
    summary = results["summary"]
    assert "No two rules disagree" in words(summary)
    naming = sum(any(c.feature == "income" for c in a.conditions) for a in summary.anchors)
    assert f"leaned on most income{naming}" in words(summary).replace("income ", "income")
    clashing = words(replace(summary, conflicts_seen=(Conflict(0, 1, 7),)))
    assert "rules 1 and 2 disagree on 7 rows" in clashing and "No two" not in clashing


def test_a_batch_shows_its_failures(results):
    assert "is empty, so there is nothing to explain" in words(results["batch"])


def test_a_wide_table_shows_what_matters_and_counts_the_rest():
    data = pd.DataFrame(np.random.default_rng(0).random((40, 2000))).add_prefix("c")
    explainer = limpet.TabularExplainer(lambda rows: rows["c1500"] > 0.5, data)
    x = data[data["c1500"] > 0.5].iloc[0]
    rule = explainer.check([{"feature": "c1500", "low": 0.5}], x)
    assert "<th>c1500</th>" in markup(rule) and "1,984 more features not shown" in words(rule)
    long = explainer.check([{"feature": name, "low": -1} for name in data], x, budget=50)
    assert "1,981 more conditions" in words(long)
    assert len(markup(long)) < 40_000


def test_a_long_text_shows_what_lies_around_its_marks(texts):
    text = "word " * 20_000 + "so good here " + "word " * 10_000
    anchor = texts.check([{"text": "good"}], text)
    passage = re.search(r'"passage".*?>(.*?)</p>', markup(anchor))[1]
    assert "good</mark> here" in passage
    gaps = [int(count.replace(",", "")) for count in re.findall(r"([\d,]+) characters", passage)]
    assert sum(gaps) + len(re.sub(r"<bdi.*?</bdi>|<.*?>", "", passage)) == len(text)
    assert len(markup(anchor)) + len(markup(texts.surrogate(text, budget=20))) < 60_000


@dataclass(frozen=True)
class Peak(Condition):
    second: int


@dataclass(frozen=True)
class SignalSchema(Schema):
    noun = "signal"

    def describe(self, condition):
        return f"there is a peak at {condition.second} s"


def test_a_custom_domain_is_shown_in_its_own_words(results, tmp_path):
    custom = {"schema": SignalSchema(), "instance": (1, 9, 1)}
    anchor = replace(
        results["certified"],
        conditions=(Peak(1),),
        steps=(Step(Peak(1), 1.0, 0.5, 99),),
        example_records=((2, 9, 3),),
        **custom,
    )
    assert "there is a peak at 1 s" in words(anchor) and "(2, 9, 3)" in words(anchor)
    mix = [anchor, replace(results["tree"], **custom), replace(results["found"], **custom)]
    limpet.report(mix, tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8").count("(1, 9, 1)") == 1
