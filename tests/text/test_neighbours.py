"""Generators, surrogates and counterfactuals."""

import sys

import numpy as np
import pytest

import limpet
from limpet.generators import Mask, MaskedLM, SimilarWords, Word2Vec

TEXT = "the soup near our garden was superb"
VECTORS = {"superb": [1, 0.1], "fine": [1, 0.2], "awful": [1, 0.4], "soup": [-1, 1], "tea": [-1, 2]}


def differences(a, b):
    return sum(x != y for x, y in zip(a.split(), b.split(), strict=True))


def test_a_surrogate_recovers_a_linear_model(tmp_path):
    effects = {"not": -2.0, "so": 0.0, "very": 0.5, "good": 3.0}
    model = lambda texts: [1 + sum(effects.get(w, 0.0) for w in t.split()) for t in texts]  # noqa: E731
    limpet.TextExplainer(model).surrogate("not so very good").save(tmp_path / "surrogate.json")
    surrogate = limpet.load(tmp_path / "surrogate.json")
    assert surrogate.weights.to_dict() == pytest.approx(effects, abs=1e-3)
    others = ["UNK so UNK good", "very good", "really not very good", "so very good indeed"]
    assert surrogate.predict(others) == pytest.approx(model(others), abs=1e-2)
    assert surrogate.cost.rows <= 1000


def test_a_surrogate_of_a_long_text_finds_its_two_words(needs):
    text = " ".join(f"w{index}" for index in range(3000))
    surrogate = limpet.TextExplainer(needs("w7", "w2500")).surrogate(text)
    assert set(surrogate.weights.nlargest(2).index) == {"w7", "w2500"}


@pytest.mark.parametrize("local_model", ["linear", "statistics"])
def test_word2vec_changes_one_word_at_a_time(naive_bayes, local_model):
    surrogate = limpet.TextExplainer(naive_bayes).surrogate(
        TEXT, generator=Word2Vec(VECTORS), local_model=local_model
    )
    assert surrogate.weights.idxmax() == "superb"
    assert surrogate.weights.drop("superb").abs().max() < 0.1 * surrogate.weights.max()
    assert surrogate.unfavourable[0] == TEXT.replace("superb", "awful")
    assert all(differences(TEXT, other) <= 1 for other in surrogate.favourable)


def test_word2vec_learns_from_the_corpus_and_repeats_itself(needs, reviews):
    pytest.importorskip("gensim")
    texts, generator = reviews[0][:400], Word2Vec(neighbours=7)
    first, second = (
        limpet.TextExplainer(needs("today"), texts).anchor(texts[0], generator=generator)
        for _ in range(2)
    )
    assert first == second and [condition.position for condition in first.conditions] == [10]
    assert {word for text in first.examples for word in text.split()} <= set(
        " ".join(texts).split()
    )


def test_a_word_without_neighbours_still_changes(needs):
    anchor = limpet.TextExplainer(needs("garden")).anchor(TEXT, generator=Word2Vec(VECTORS))
    assert [condition.text for condition in anchor.conditions] == ["garden"]


def test_given_vectors_must_be_given_again(needs):
    explainer = limpet.TextExplainer(needs("soup"))
    anchor = explainer.anchor(TEXT, generator=Word2Vec(VECTORS))
    with pytest.raises(limpet.InputError, match=r"Word2Vec\(vectors\)"):
        explainer.check(anchor)
    assert explainer.check(anchor, generator=Word2Vec(VECTORS)).certified


def test_similar_words_keep_the_part_of_speech(needs):
    spacy = pytest.importorskip("spacy")
    pytest.importorskip("en_core_web_md")
    nlp, model = spacy.load("en_core_web_md", exclude=["parser", "ner", "lemmatizer"]), needs("bad")
    anchor = limpet.TextExplainer(model).anchor("Dogs ate bad food", generator=SimilarWords(nlp))
    assert anchor.certified and anchor.generator == SimilarWords("en_core_web_md")
    columns = [set(column) for column in zip(*map(str.split, model.seen), strict=True)]
    assert all(word[0].isupper() for word in columns[0]) and len(columns[1]) > 5
    assert {doc[0].pos_ for doc in nlp.pipe(columns[1] - {"ate"})} <= {"VERB", "AUX"}


@pytest.mark.parametrize(
    ("generator", "module", "command"),
    [
        (SimilarWords("absent"), "spacy", r'pip install ".\[spacy\]"'),
        (Word2Vec(), "gensim.models", r'pip install ".\[text\]"'),
        (MaskedLM("absent"), "torch", r'pip install ".\[hf\]"'),
    ],
)
def test_a_missing_extra_gives_its_command(needs, monkeypatch, generator, module, command):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=command):
        limpet.TextExplainer(needs("a"), ["a b"]).anchor("a b", generator=generator)


def test_a_missing_spacy_pipeline_gives_its_command(needs):
    pytest.importorskip("spacy")
    with pytest.raises(ImportError, match="python -m spacy download xx_absent_md"):
        limpet.TextExplainer(needs("a")).anchor("a b", generator=SimilarWords("xx_absent_md"))


def test_word_generators_refuse_other_units(needs):
    with pytest.raises(limpet.InputError, match="replaces words"):
        limpet.TextExplainer(needs("a"), units="sentences").anchor("a", generator=Word2Vec(VECTORS))


def test_counterfactuals_change_the_fewest_words(naive_bayes):
    explainer = limpet.TextExplainer(naive_bayes)
    found = explainer.counterfactuals(TEXT, n=1, generator=Word2Vec(VECTORS, neighbours=2))
    assert differences(TEXT, found.examples[0]) == 1
    assert naive_bayes.predict(found.examples).tolist() == list(found.predictions) == ["bad"]


@pytest.mark.parametrize("length", [10, 3000])
@pytest.mark.parametrize("join", [all, any])
def test_counterfactuals_are_minimal_in_a_text_of_any_length(length, join):
    text, wanted = " ".join(f"w{index}" for index in range(length)), {"w1", f"w{length - 2}"}
    model = lambda texts: [join(w in set(t.split()) for w in wanted) for t in texts]  # noqa: E731
    found = limpet.TextExplainer(model).counterfactuals(text, n=1, generator=Mask(""))
    gone = set(text.split()) - set(found.examples[0].split())
    assert gone <= wanted and len(gone) == (1 if join is all else 2)
    assert found.cost.rows < 1000


def test_counterfactuals_keep_to_their_limits(needs):
    explainer = limpet.TextExplainer(needs("not", "bad"))
    text = "it is not bad"
    assert explainer.counterfactuals(text, n=1, frozen=["not"]).examples == ["it is not UNK"]
    found = explainer.counterfactuals(text, n=1, vary=[2], ranges={"not": ["very"]})
    assert found.examples == ["it is very bad"]
    stuck = explainer.counterfactuals(text, frozen=["not", 3])
    assert stuck.status == "none_found" and "Words were only hidden" in str(stuck)
    with pytest.raises(limpet.InputError, match="no unit 'good'"):
        explainer.counterfactuals(text, frozen=["good"])


def test_masks_come_with_their_opposites():
    explainer = limpet.TextExplainer(len)
    near = Mask().neighbourhood(explainer.domain, explainer.domain.read(TEXT), None)
    assert (near.terms(near.draw(40, np.random.default_rng(0))).mean(axis=0) == 0.5).all()
