import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import limpet
from limpet.generators import Mask
from limpet.text.domain import TextDomain
from limpet.text.units import Splitter


@pytest.mark.parametrize(
    ("kind", "text", "units"),
    [
        (
            "words",
            "It's well-known: 3.5 stars...",
            ["It's", "well-known", ":", "3.5", "stars", "..."],
        ),
        ("words", "খুব ভালো", ["খুব", "ভালো"]),
        ("words", "这个很好", ["这", "个", "很", "好"]),
        ("words", "cafe\u0301 コーヒー", ["cafe\u0301", "コーヒー"]),
        ("words", "fine 👍🏽! 🇫🇷", ["fine", "👍🏽", "!", "🇫🇷"]),
        ("characters", "খুব 👍🏽", ["খু", "ব", "👍🏽"]),
        (
            "sentences",
            "Dr. Li paid 3.5. “Why?” So\nbe it",
            ["Dr. Li paid 3.5.", "“Why?”", "So", "be it"],
        ),
        ("sentences", "很好。不好！", ["很好。", "不好！"]),
    ],
)
def test_units_in_any_script(kind, text, units):
    assert list(Splitter(kind).read(text).units) == units


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.one_of(st.text(), st.text("ab .!\n好👍\u0301'-")),
    st.sampled_from(["words", "sentences", "characters", str.split]),
    st.sampled_from(["UNK", ""]),
)
def test_the_unchanged_text_is_rebuilt_exactly(text, units, token):
    domain = TextDomain(None, Splitter(units), None)
    read = domain.splitter.read(text)
    assert not "".join(read.gaps).strip()  # or something would stay, unseen by any rule
    if read.units:
        space = Mask(token).space(domain, read)
        assert space.inputs(space.instance) == [text]
        assert [text[start:end] for start, end in space.schema.spans(text)] == list(read.units)


@pytest.mark.parametrize("token", ["UNK", "[MASK]", ""])
@pytest.mark.parametrize("units", ["words", "sentences", str.split])
def test_a_copy_shows_exactly_the_units_that_it_keeps(units, token):
    text = "Warm (mostly), bad/good tea!\nNo-one came; why? It rained."
    domain = TextDomain(None, Splitter(units), None)
    near = Mask(token).neighbourhood(domain, domain.read(text), None)
    samples = near.draw(200, np.random.default_rng(0))
    np.testing.assert_array_equal(
        near.schema.terms(text, near.inputs(samples)), near.terms(samples)
    )


def test_a_mask_never_runs_into_a_kept_word(needs):
    model = needs("bad")
    anchor = limpet.TextExplainer(model).anchor("Not bad.")
    assert [condition.text for condition in anchor.conditions] == ["bad"]
    assert "UNK bad UNK" in model.seen


def test_a_repeated_word_is_told_apart_by_position():
    explainer = limpet.TextExplainer(lambda texts: [float(t.startswith("cold")) for t in texts])
    weights = explainer.surrogate("cold room, cold tea").weights
    assert list(weights.index) == ["cold (0)", "room", ",", "cold (3)", "tea"]
    np.testing.assert_allclose(weights, [1, 0, 0, 0, 0], atol=1e-3)


def test_the_users_own_tokenizer_is_honoured(tmp_path):
    explainer = limpet.TextExplainer(
        lambda texts: ["San Remo" in text for text in texts],
        units=lambda text: [w.replace("_", " ") for w in text.replace("n R", "n_R").split()],
    )
    explainer.anchor("We  loved San Remo\tso much").save(tmp_path / "anchor.json")
    anchor = limpet.load(tmp_path / "anchor.json")
    assert anchor.to_dict()["conditions"] == [{"position": 2, "text": "San Remo"}]
    assert anchor.applies(["to San Remo!", "San Remote", "Remo San"]).tolist() == [
        True,
        False,
        False,
    ]


def test_one_word_is_enough(needs):
    anchor = limpet.TextExplainer(needs("ok")).anchor("ok")
    assert anchor.certified and anchor.to_dict()["conditions"] == [{"position": 0, "text": "ok"}]


@pytest.mark.parametrize(
    ("options", "x", "message"),
    [
        ({}, "", "is empty"),
        ({}, " \n", "is empty"),
        ({}, ["a", "b"], "Expected one text"),
        ({"units": "word"}, "a", 'Choose "words"'),
        ({"units": lambda text: text.lower().split()}, "A b", "not in the text"),
        ({"units": str.lower}, "A b", "list of pieces"),
        ({"template": "Review: {review}"}, "a", "must hold {text}"),
        ({"data": "reviews.txt"}, "a", "list of texts"),
        ({"data": pd.DataFrame({"review": ["a"]})}, "a", "one column"),
        ({"data": ["a", 3]}, "a", "found the int"),
        ({"data": []}, "a", "holds no text"),
    ],
)
def test_bad_input_is_refused_before_the_model_is_called(needs, options, x, message):
    model = needs("a")
    with pytest.raises(limpet.InputError, match=message):
        limpet.TextExplainer(model, **options).anchor(x)
    assert not model.seen


@pytest.mark.parametrize(
    ("text", "changed", "copy"),
    [
        ("好电影", [1, 1, 0], "UNKUNK影"),
        ("(bad)!", [0, 0, 0, 1], "(bad)UNK"),
        ("(bad)!", [1, 0, 1, 1], "UNK bad UNK UNK"),
        ("(bad)!", [0, 1, 0, 0], "(UNK)!"),
        ("看TV了", [1, 0, 1], "UNK TV UNK"),
    ],
)
def test_a_mask_brings_a_space_only_where_words_would_fuse(text, changed, copy):
    domain = TextDomain(None, Splitter("words"), None)
    assert Mask().space(domain, domain.read(text)).inputs(np.array([changed])) == [copy]
