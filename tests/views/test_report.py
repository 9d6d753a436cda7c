import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import limpet


@pytest.fixture
def cases(tmp_path):
    """The heading and the kinds of card in each case of a report."""

    def write(results):
        limpet.report(results, tmp_path / "report.html")
        sections = (tmp_path / "report.html").read_text("utf-8").split('class="stack case"')[1:]
        return [
            (re.search(r"<h2>([^<]*)", text)[1].strip(), re.findall(r'"kind">(\w+)', text))
            for text in sections
        ]

    return write


def test_results_for_one_input_stand_together_however_they_are_given(results, cases):
    named = {"A review": (results[name] for name in ["text surrogate", "text anchor"])}
    mix = [results["found"], [named, [results["certified"]]], results["summary"], results["tree"]]
    assert cases(mix) == [
        ("Case 1", ["Anchor", "Surrogate", "Counterfactuals"]),
        ("A review", ["Anchor", "Surrogate"]),
    ]


def test_different_images_are_different_cases(cases):
    explainer = limpet.ImageExplainer(lambda b: [1] * len(b), segments=np.eye(8, dtype=int))
    assert len(cases([explainer.anchor(np.full((8, 8), shade)) for shade in (0.2, 0.8)])) == 2


def test_a_batch_gives_its_first_inputs_and_joins_a_chosen_one(tables, loans, cases):
    found = cases([tables.anchor_many(loans[:25]), tables.counterfactuals(loans.iloc[24])])
    assert [kinds for _, kinds in found] == [["Anchor", "Counterfactuals"], *[["Anchor"]] * 10]


@pytest.mark.parametrize(("given", "fix"), [([], "at least one"), (["a.json"], "limpet.load")])
def test_what_is_no_result_is_refused(given, fix, tmp_path):
    with pytest.raises(limpet.InputError, match=fix):
        limpet.report(given, tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def test_a_report_that_fails_leaves_the_old_one(results, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(IndexError):
        limpet.report([results["summary"], replace(results["certified"], instance=())], path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_importing_limpet_loads_no_drawing_library():
    code = "import limpet, sys; assert not {'jinja2', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
