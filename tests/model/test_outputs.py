"""How a function's answers are read."""

import enum

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import limpet
from limpet.targets import At, Between, Contains, Label, Within

X = np.array([1.5, -1.5, 1.5])
Verdict = enum.Enum("Verdict", "NO YES")


def chance(rows):
    return expit(3 * rows[:, 0])


def both(rows):
    return np.column_stack([1 - chance(rows), chance(rows)])


def words(rows):
    return np.where(rows[:, 0] > 0, "yes", "no")


def features(anchor):
    assert anchor.certified
    return [condition.feature for condition in anchor.conditions]


FORMS = {
    "strings": (words, "yes"),
    "a list of strings": (lambda rows: words(rows).tolist(), "yes"),
    "a column of strings": (lambda rows: words(rows)[:, None], "yes"),
    "categories": (lambda rows: pd.Series(words(rows), dtype="category"), "yes"),
    "booleans": (lambda rows: rows[:, 0] > 0, True),
    "a column of integers": (lambda rows: (rows[:, :1] > 0) * 7, 7),
    "enums": (lambda rows: [Verdict(1 + (v > 0)) for v in rows[:, 0]], Verdict.YES),
    "scores": (both, 1),
    "log scores with zeros": (lambda rows: np.where(both(rows) > 0.5, 0, -np.inf), 1),
    "lists of scores": (lambda rows: both(rows).tolist(), 1),
    "a frame of scores": (lambda rows: pd.DataFrame(both(rows)), 1),
    "sparse scores": (lambda rows: sparse.csr_array(both(rows)), 1),
    "squeezed scores": (lambda rows: both(rows).squeeze(), 1),
    "sets": (lambda rows: [{"b", "a"} if v > 0 else set() for v in rows[:, 0]], ("a", "b")),
    "pairs": (lambda rows: [(word, "x") for word in words(rows).tolist()], ("yes", "x")),
}


@pytest.mark.parametrize("form", FORMS)
def test_output_forms(explain, form, tmp_path):
    model, prediction = FORMS[form]
    anchor = explain(model).anchor(X)
    assert anchor.prediction == prediction and features(anchor) == ["x0"]
    anchor.save(tmp_path / "anchor.json")
    assert explain(model).check(tmp_path / "anchor.json").certified


def test_tensors_with_gradients(explain):
    torch = pytest.importorskip("torch")

    def model(rows):
        return torch.tensor(both(rows), requires_grad=True).bfloat16()

    for given in (model, lambda rows: list(model(rows))):
        assert features(explain(given).anchor(X)) == ["x0"]


@pytest.mark.parametrize(
    "shaped", [np.asarray, list, lambda v: v[:, None], lambda v: v.astype(object), np.float32]
)
def test_floats_are_a_regression_anchored_to_a_stated_range(explain, rows, shaped):
    anchor = explain(lambda rows: shaped(200 + 10 * rows[:, 0])).anchor([1.24, 0, 0])
    half = 10 * rows[:, 0].std() / 2
    assert anchor.prediction == pytest.approx(212.4) and features(anchor) == ["x0"]
    assert anchor.target.band() == pytest.approx((212.4 - half, 212.4 + half), abs=0.03 * half)
    assert f"between {anchor.target.low:g} and {anchor.target.high:g}" in str(anchor)


def test_task_reads_one_probability_as_two_classes(explain):
    explainer = explain(chance, task="classification", class_names=["stays", "leaves"])
    assert "predicts leaves" in str(explainer.anchor(X))
    assert explainer.surrogate(-X).prediction == pytest.approx(1 - expit(-4.5))


@pytest.mark.parametrize("model", [chance, both])
def test_the_threshold_decides_and_is_printed(explain, model):
    x = [-0.163, 0, 0]  # a risk of 0.38
    explainer = explain(model, threshold=0.3, class_names=["approved", "declined"])
    assert "predicts declined (decision threshold 0.3)" in str(explainer.anchor(x))
    for method in (explainer.anchor, explainer.surrogate, explainer.counterfactuals):
        assert "its score for declined is 0.3 or more" in str(method(x))
    assert explainer.surrogate(x).prediction == pytest.approx(0.38, abs=0.001)


def test_a_threshold_overrides_an_estimators_predict(explain, rows):
    model = LogisticRegression(C=0.01).fit(rows, words(rows))
    assert explain(model).anchor([-0.5, 0, 0]).prediction == "no"
    assert explain(model, threshold=0.3).anchor([-0.5, 0, 0]).prediction == "yes"


def test_a_threshold_on_whole_points(explain):
    explainer = explain(lambda rows: (600 + 50 * rows[:, 0]).astype(int), threshold=650)
    assert explainer.anchor(X).prediction == 1 and explainer.surrogate(X).prediction == 675


def test_multilabel_scores_are_never_renormalised(explain):
    x = np.log([9, 4, 1 / 9])
    explainer = explain(expit, task="multilabel", class_names=["a", "b", "c"])
    scores = [explainer.surrogate(x, label=name).prediction for name in "abc"]
    assert scores == pytest.approx([0.9, 0.8, 0.1])
    assert features(explainer.anchor(x, target=Label("b"))) == ["x1"]
    assert features(explainer.anchor(x, target=Label([1, 1, 0]))) == ["x0", "x1", "x2"]


def test_the_model_sees_no_dummy_and_keeps_its_dtype(rows, counting):
    def fussy(batch):
        assert batch.dtype == np.float32 and batch.any(axis=1).all()
        return both(batch)

    model = counting(fussy)
    explainer = limpet.TabularExplainer(model, rows.astype("float32"))
    assert not model.sizes
    assert explainer.anchor(X).certified and explainer.surrogate(X).label == 1


def test_an_unbatched_model_gets_both_shapes_and_the_fix(explain):
    explainer = explain(lambda rows: both(rows)[0], batch_size=8)
    with pytest.raises(limpet.ModelOutputError, match=r"8 inputs.*\(2,\).*\(8,\).*wrap it"):
        explainer.anchor(X)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (expit, {"class_names": ["a", "b"]}, "2 names, but the model has 3"),
        (lambda rows: np.full(len(rows), 2), {"class_names": ["a", "b"]}, "predicted 2"),
        (both, {"class_names": "ab"}, "must be a list"),
        (expit, {"threshold": 0.3}, "between two classes"),
        (words, {"threshold": 0.3}, "needs scores"),
        (both, {"threshold": "0.3"}, "finite number"),
        (both, {"threshold": np.nan}, "finite number"),
        (words, {"task": "regression"}, "needs numbers"),
        (chance, {"task": "multilabel"}, "one number for each label"),
        (both, {"task": "ranking"}, "Choose one of"),
        ("model.pkl", {}, "not a model"),
    ],
)
def test_options_that_do_not_suit_the_model(explain, model, options, message):
    with pytest.raises(limpet.InputError, match=message):
        explain(model, **options).anchor(X)


def test_sequences_and_pairs_of_images_point_to_custom_domains():
    with pytest.raises(limpet.InputError, match="custom"):
        limpet.TabularExplainer(both, np.zeros((50, 6, 2)))
    image = np.zeros((16, 16, 3))
    with pytest.raises(limpet.InputError, match="custom"):
        limpet.ImageExplainer(both).anchor((image, image))


def boxes(rows):
    """None to three boxes for each row."""
    return [[{"area": 2.5 + row[1]}] * np.digitize(row[0], [-1, 0, 2]) for row in rows]


def test_a_function_reduces_a_structure_to_a_test_a_label_or_a_score(explain):
    explainer = explain(boxes)
    assert features(explainer.anchor(X, target=lambda found: len(found) > 1)) == ["x0"]
    assert "whose len is 2" in str(explainer.anchor(X, target=len))
    area = explainer.surrogate(X, target=lambda found: sum(box["area"] for box in found))
    assert area.prediction == 2 and area.slopes["x1"] > 1
    with pytest.raises(limpet.InputError, match="several numbers"):
        explainer.anchor([1, 0, 0])


def test_a_saved_function_must_be_given_again(explain):
    explainer = explain(boxes)
    saved = explainer.anchor(X, target=len).to_dict()
    with pytest.raises(limpet.InputError, match="Give it again"):
        explainer.check(saved)
    assert explainer.check(saved, target=len).certified


@pytest.mark.parametrize(
    ("target", "low", "high"),
    [(Within(0.5), 1, 2), (Between(1, 3), 1, 3), (Between(low=0.5), 0.5, np.inf)],
)
def test_ranges(explain, rows, target, low, high):
    anchor = explain(lambda rows: rows[:, 0]).anchor(X, target=target)
    covered = rows[anchor.applies(rows), 0]
    assert features(anchor) == ["x0"] and anchor.target.band() == (low, high)
    assert ((low <= covered) & (covered <= high)).mean() >= 0.95


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("A CAT.", "cat", True),
        ("concatenate", "cat", False),
        ("in San\nRemo", "san remo", True),
        ("I like C++ a lot", "c++", True),
        ("这个很好吃", "很好", True),
        ("cafés", "café", False),
    ],
)
def test_contains_finds_whole_words_in_any_case(explain, text, phrase, found):
    explainer = explain(lambda rows: [text] * len(rows))
    assert explainer.check([], X, target=Contains(phrase)).certified == found


def test_at_counts_an_output_that_is_too_short_as_a_miss(explain):
    explainer = explain(lambda rows: [[7, 8][: 1 + (row[0] > 0)] for row in rows])
    assert features(explainer.anchor(X, target=At(1))) == ["x0"]
    assert explainer.surrogate(X, target=At(1), radius=2).weights.idxmax() == "x0"
    with pytest.raises(limpet.InputError, match="Some outputs have no position 1"):
        explainer.surrogate(X, target=At(1, Within(1)))


@pytest.mark.parametrize(
    ("model", "target", "message"),
    [
        (both, lambda: Between(0, 1), "one number for each input"),
        (both, lambda: Label(5), "no class 5"),
        (both, lambda: Label(0), "choose a target that holds"),
        (both, lambda: Contains("yes"), "needs text"),
        (both, lambda: At(2), "no position 2"),
        (both, lambda: At("age"), "give a function"),
        (both, lambda: print, "returned None"),
        (both, lambda: 1, "target cannot be 1"),
        (chance, lambda: Label(1), "read as a regression"),
        (chance, lambda: Between(2, 1), "holds no range"),
        (chance, lambda: Between("0"), "holds no range"),
        (chance, lambda: Between(), "holds no range"),
        (chance, lambda: Within(0), "positive tolerance"),
        (words, lambda: Contains(" "), "a word or a phrase"),
        (lambda rows: [f"it comes to {row[0]}" for row in rows], lambda: None, "free text"),
    ],
)
def test_targets_that_do_not_suit_the_model(explain, model, target, message):
    with pytest.raises(limpet.InputError, match=message):
        explain(model).anchor(X, target=target())
