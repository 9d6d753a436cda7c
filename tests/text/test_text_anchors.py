import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import FixedThresholdClassifier

import limpet
from limpet.generators import Mask


def words(anchor):
    return [condition.text for condition in anchor.conditions]


def numbered(count):
    return " ".join(f"w{index}" for index in range(count))


def audited(anchor, predict, text):
    units = text.split()
    kept = np.random.default_rng(0).random((2000, len(units))) < 0.5
    kept[:, [condition.position for condition in anchor.conditions]] = True
    copies = [" ".join(row) for row in np.where(kept, units, "UNK")]
    return np.mean(np.asarray(predict(copies)) == anchor.prediction)


def test_an_anchor_has_the_words_that_matter_and_no_other(needs):
    model = needs("not", "bad")
    anchor = limpet.TextExplainer(model).anchor("This movie is not so bad.")
    assert anchor.to_dict()["conditions"] == [
        {"position": 3, "text": "not"},
        {"position": 5, "text": "bad"},
    ]
    assert anchor.certified and anchor.coverage == 0.25
    assert anchor.cost.rows == len(model.seen) < 200
    others = ["not at all bad", "bad, not good", "knot bad", "Not bad", None]
    assert anchor.applies(others).tolist() == [True, False, False, False, False]


@pytest.mark.parametrize(("length", "needed"), [(3_000, 2), (30_000, 2), (1_000, 7), (12, 12)])
def test_a_few_words_are_found_among_many(needs, length, needed):
    wanted = [f"w{index}" for index in np.linspace(0, length - 1, needed).astype(int)]
    anchor = limpet.TextExplainer(needs(*wanted)).anchor(numbered(length))
    assert anchor.certified and words(anchor) == wanted
    assert anchor.cost.rows < 150 * needed


def test_sentences_can_be_the_units():
    text = " ".join(f"Day {day} was calm." for day in range(40)) + " Then it sank. The end."
    model = lambda texts: ["sank" in text for text in texts]  # noqa: E731
    assert words(limpet.TextExplainer(model, units="sentences").anchor(text)) == ["Then it sank."]


def test_certificates_survive_an_audit():
    rng, text = np.random.default_rng(0), numbered(14)
    false = certified = 0
    for _ in range(20):
        weights = dict(zip(text.split(), rng.standard_t(3, 14)), UNK=0)

        def scores(texts, weights=weights):
            totals = np.array([sum(map(weights.get, text.split())) for text in texts])
            return np.column_stack([-totals, totals])

        anchor = limpet.TextExplainer(scores).anchor(text)
        certified += anchor.certified
        false += audited(anchor, lambda texts: scores(texts).argmax(axis=1), text) < 0.94
    assert certified == 20 and false <= 2


def test_the_decision_is_the_estimators_own(reviews, naive_bayes):
    wary = FixedThresholdClassifier(naive_bayes, threshold=0.9995).fit(*reviews)
    text = "the room and the soup were great and lovely today"
    anchor = limpet.TextExplainer(wary).anchor(text)
    assert anchor.certified and words(anchor) == ["great", "lovely"]
    assert audited(anchor, wary.predict, text) >= 0.95


@pytest.mark.parametrize(("reliability", "status"), [(0.995, "certified"), (0.8, "not_reached")])
def test_a_noisy_model_is_certified_only_if_it_is_reliable(reliability, status):
    rng = np.random.default_rng(0)

    def model(texts):
        slips = (rng.random(len(texts)) > reliability) & (len(texts) > 1)
        return np.array(["w3" in text.split() for text in texts]) ^ slips

    anchor = limpet.TextExplainer(model).anchor(numbered(10))
    assert anchor.status == status and "w3" in words(anchor) and anchor.cost.rows < 800


def test_a_cap_on_the_length_is_kept_and_the_miss_is_flagged(needs):
    anchor = limpet.TextExplainer(needs("w1", "w4", "w6")).anchor(numbered(9), max_conditions=2)
    assert anchor.status == "not_reached" and len(anchor.conditions) <= 2


@pytest.mark.parametrize("budget", [1, 2, 20, 105, 150, 400])
@pytest.mark.parametrize("length", [8, 400])
def test_the_budget_is_never_exceeded(needs, budget, length):
    model = needs("w1", "w5")
    anchor = limpet.TextExplainer(model).anchor(numbered(length), budget=budget)
    assert anchor.cost.rows == len(model.seen) <= budget
    assert anchor.status in ("certified", "out_of_budget")
    assert {"w1", "w5"} <= set(words(anchor)) if anchor.certified else budget < 400


@pytest.mark.parametrize("precision", [0.6, 0.99])
def test_other_precisions(needs, precision):
    anchor = limpet.TextExplainer(needs("w1", "w5")).anchor(numbered(9), precision=precision)
    assert anchor.precision_low >= precision and words(anchor) == ["w1", "w5"]


def test_a_result_is_the_same_after_saving_and_pickling(naive_bayes, reviews, tmp_path):
    explainer, text = limpet.TextExplainer(naive_bayes, reviews[0]), "the tea was awful today"
    anchor = explainer.anchor(text, generator=Mask(""))
    anchor.save(tmp_path / "anchor.json")
    assert anchor.conditions and limpet.load(tmp_path / "anchor.json") == anchor
    assert pickle.loads(pickle.dumps(explainer)).anchor(text, generator=Mask("")) == anchor
    again = explainer.check(tmp_path / "anchor.json")
    assert again.certified and again.generator == Mask("")


def test_a_corpus_gives_coverage_and_precision_on_real_texts(needs):
    data = pd.Series(["bad tea", "bad tea", "so bad", "fine", None, "bad news", "badly", "no"])
    model = lambda texts: ["bad" in t.split() and "news" not in t for t in texts]  # noqa: E731
    anchor = limpet.TextExplainer(model, data).anchor("a bad day")
    assert anchor.coverage == 0.5
    assert (anchor.data_agreed, anchor.data_rows) == (2, 3)


def test_a_written_rule_is_checked_on_the_corpus(naive_bayes, reviews):
    texts = reviews[0]
    explainer = limpet.TextExplainer(naive_bayes, texts)
    good = explainer.check([{"text": "superb"}], prediction="good")
    assert good.certified and good.coverage == np.mean(["superb" in text for text in texts])
    assert set(good.examples) <= set(texts)
    assert explainer.check(good).distribution == good.distribution
    assert explainer.check([{"text": "soup"}], prediction="good").status == "refuted"
    with pytest.raises(limpet.InputError, match="No text of data"):
        explainer.check([{"text": "today"}, {"text": "soup"}], prediction="good")


def test_a_common_text_weighs_as_much_as_its_share():
    corpus = ["not so good"] * 500 + [f"not bad {number}" for number in range(200)]
    explainer = limpet.TextExplainer(lambda texts: ["bad" in text for text in texts], corpus)
    assert explainer.check([{"text": "not"}], prediction=True).status == "refuted"


def test_copies_of_a_text_are_no_evidence(needs):
    checked = limpet.TextExplainer(needs("bad"), ["so bad", "too bad"] * 500).check(
        [{"text": "bad"}], prediction=1
    )
    assert checked.status == "not_reached" and checked.draws == 2


def test_a_rule_is_checked_around_any_text_that_has_its_words(needs):
    explainer = limpet.TextExplainer(needs("not", "bad"))
    moved = explainer.check(explainer.anchor("not bad"), "it is not too bad")
    assert moved.certified and [condition.position for condition in moved.conditions] == [2, 4]
    assert explainer.check([{"text": "bad"}], "it is not too bad").status == "refuted"
    with pytest.raises(limpet.InputError, match="does not have “good”"):
        explainer.check([{"text": "good"}], "not bad")
    with pytest.raises(limpet.InputError, match="not a condition on words"):
        explainer.check([{"segment": 1}], "not bad")
    with pytest.raises(limpet.InputError, match="give the explainer data"):
        explainer.check([{"text": "bad"}], prediction=1)


def mood(texts):
    return ["pos" if "good" in text.split() else "neg" for text in texts]


def test_an_empty_rule_says_when_the_mask_itself_gets_the_prediction():
    assert "same with the whole text replaced" in str(limpet.TextExplainer(mood).anchor("so bad"))
    ample = limpet.TextExplainer(mood).anchor("good " * 12)
    assert ample.certified and not ample.conditions and not ample.notes


def test_real_texts_that_refute_a_rule_bring_a_warning_and_keep_it_out_of_a_summary():
    corpus = [f"{'a ' * (n % 3)}{word} n{n}" for n in range(30) for word in ("good", "bad")]
    explainer = limpet.TextExplainer(mood, corpus)
    assert "WARNING: on real texts" in str(explainer.anchor("so bad"))
    assert "WARNING" not in str(explainer.anchor("so good"))
    summary = explainer.summarize(corpus, candidates=10)
    assert summary.precision == 1 and "1. IF the text has “good”\n" in str(summary)


def test_summaries_name_classes_and_count_in_good_english(naive_bayes, reviews):
    explainer = limpet.TextExplainer(naive_bayes, class_names=["sour", "sweet"])
    texts = ["the soup was awful"]
    assert "the score for sour" in str(explainer.summarize(texts, method="surrogate"))
    assert repr(explainer.anchor_many(texts)).startswith("1 explanation:")


def test_a_rule_is_printed_in_the_texts_order(needs):
    explainer = limpet.TextExplainer(needs("not", "bad"))
    anchor = explainer.check([{"text": "not"}, {"text": "bad"}], "it was not bad")
    backwards = replace(anchor, steps=anchor.steps[::-1])
    assert str(backwards).index("“not”") < str(backwards).index("“bad”")


def test_counterfactuals_of_a_long_text_are_not_padded_and_short_ones_are_shown():
    explainer = limpet.TextExplainer(mood)
    found = explainer.counterfactuals(f"{numbered(300)} good {numbered(200)}", n=3)
    assert found.status == "fewer_than_asked" and found.changes == [{300: ("good", "UNK")}]
    assert "w1 w2" not in str(found)
    assert "“so UNK”" in str(explainer.counterfactuals("so good", n=1))
