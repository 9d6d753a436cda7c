"""Tags, generated text, and transformers' pipelines."""

import numpy as np
import pytest

import limpet
from limpet.generators import Mask
from limpet.model.pipelines import UnitTags
from limpet.targets import At, Contains
from limpet.text.units import Splitter

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "soup", "was", "cold", "##s"]


def tagger(texts):
    """Calls "play" a noun after a determiner."""

    def tags(words):
        for before, word in zip(["", *words], words):
            noun = before in ("a", "the")
            yield "DET" if word in ("a", "the") else ("NOUN" if noun else "VERB")

    return [list(tags(text.split())) for text in texts]


def test_a_neighbours_tag_becomes_a_condition(tmp_path):
    explainer = limpet.TextExplainer(tagger)
    anchor = explainer.anchor("we saw a play today", target=At(3))
    assert anchor.to_dict()["conditions"] == [
        {"position": 2, "tag": "DET"},
        {"position": 3, "text": "play"},
    ]
    assert anchor.certified and anchor.coverage == pytest.approx(0.25, abs=0.05)
    assert all(tags[2:4] == ["DET", "NOUN"] for tags in tagger(anchor.examples))
    anchor.save(tmp_path / "anchor.json")
    assert explainer.check(tmp_path / "anchor.json").certified
    with pytest.raises(limpet.InputError, match="a text alone cannot tell"):
        anchor.applies(["a play"])


def test_a_tag_that_is_not_enough_is_refuted():
    rule = [{"position": 1, "tag": "VERB"}, {"text": "play"}]
    checked = limpet.TextExplainer(tagger).check(rule, "we saw a play", target=At(3))
    assert checked.status == "refuted"


def test_deletion_is_refused_where_positions_matter():
    with pytest.raises(limpet.InputError, match="move the position"):
        limpet.TextExplainer(tagger).anchor("a play", target=At(1), generator=Mask(""))


def test_a_templates_fixed_parts_never_change():
    seen = []

    def write(prompts):
        seen.extend(prompts)
        return ["Yes, Cette fois" if "question" in prompt else "Ce" for prompt in prompts]

    explainer = limpet.TextExplainer(write, ["a question"], template='Say {"a": 1} of: {text}\nA:')
    anchor = explainer.anchor("this question is hard", target=Contains("cette"))
    assert anchor.to_dict()["conditions"] == [{"position": 1, "text": "question"}]
    assert all(p.startswith('Say {"a": 1} of: ') and p.endswith("\nA:") for p in seen)
    assert anchor.data_rows == 1 and not any("Say" in text for text in anchor.examples)


def test_free_text_without_a_target_gets_a_hint():
    explainer = limpet.TextExplainer(lambda prompts: [f"You wrote that {p}" for p in prompts])
    with pytest.raises(limpet.InputError, match="Contains"):
        explainer.anchor("the soup of the day was cold again")


@pytest.fixture(scope="module")
def tiny():
    """Makes real pipelines around small networks with random weights."""
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    vocabulary = {token: index for index, token in enumerate(VOCABULARY)}

    def make(task, kind, labels=("O", "FOOD"), **options):
        config = transformers.BertConfig(
            vocab_size=len(vocabulary),
            hidden_size=8,
            num_hidden_layers=1,
            num_attention_heads=1,
            intermediate_size=8,
            initializer_range=1.0,
            id2label=dict(enumerate(labels)),
            label2id={label: index for index, label in enumerate(labels)},
            is_decoder=task == "text-generation",
        )
        with torch.random.fork_rng():
            torch.manual_seed(0)
            model = getattr(transformers, kind)(config).eval()
        tokenizer = transformers.BertTokenizer(vocab=vocabulary)
        return transformers.pipeline(task, model, tokenizer=tokenizer, **options)

    return make


def test_a_classification_pipeline_is_masked_with_its_own_token(tiny):
    pipeline = tiny("text-classification", "BertForSequenceClassification")
    anchor = limpet.TextExplainer(pipeline).anchor("the soup was cold")
    assert anchor.certified and anchor.generator == Mask("[UNK]")
    assert {answer["label"] for answer in pipeline(anchor.examples)} == {anchor.prediction}


def test_a_zero_shot_pipeline_gives_its_first_choice(tiny):
    labels = ("contradiction", "entailment")
    pipeline = tiny(
        "zero-shot-classification",
        "BertForSequenceClassification",
        labels,
        candidate_labels=["soup", "cold"],
    )
    anchor = limpet.TextExplainer(pipeline).anchor("the soup", precision=0.7)
    assert anchor.prediction == pipeline(["the soup"])[0]["labels"][0]


@pytest.mark.parametrize("strategy", ["none", "first"])
def test_a_token_pipeline_gives_one_tag_for_each_word(tiny, strategy):
    pipeline = tiny("ner", "BertForTokenClassification", aggregation_strategy=strategy)
    text = "the soups was cold"
    anchor = limpet.TextExplainer(pipeline).anchor(text, target=At(3), precision=0.8)
    ends = [entity["end"] for entity in pipeline(text)]
    assert len(anchor.prediction) == 4
    assert anchor.prediction[3] == ("FOOD" if len(text) in ends else "O")
    assert anchor.certified and {"position": 3, "text": "cold"} in anchor.to_dict()["conditions"]


@pytest.mark.parametrize("pads", [True, False])
def test_a_generation_pipeline_is_read_without_its_prompt(tiny, pads):
    pipeline = tiny("text-generation", "BertLMHeadModel", max_new_tokens=1, do_sample=False)
    if not pads:
        pipeline.tokenizer.pad_token = None
    anchor = limpet.TextExplainer(pipeline).anchor("the soup was", precision=0.7)
    written = pipeline("the soup was", return_full_text=False)[0]["generated_text"]
    assert anchor.certified and anchor.prediction == written


def test_a_masked_language_model_offers_whole_words_in_one_batch(tiny):
    pipeline, calls, seen = tiny("fill-mask", "BertForMaskedLM"), [], []
    pipeline.model.register_forward_hook(lambda *_: calls.append(1))

    def model(texts):
        seen.extend(texts)
        return ["cold" in text.split()[3] for text in texts]

    generator = limpet.generators.MaskedLM(pipeline)
    anchor = limpet.TextExplainer(model).anchor("the soup was cold", generator=generator)
    assert anchor.certified and len(calls) == 1
    assert set(np.ravel([text.split() for text in seen])) == {"the", "soup", "was", "cold"}
    assert len(set(seen)) > 10


def test_a_token_pipeline_is_masked_with_its_own_token_and_keeps_its_positions(tiny):
    pipeline = tiny("ner", "BertForTokenClassification")
    explainer = limpet.TextExplainer(pipeline)
    anchor = explainer.anchor("the soup was cold", target=At(3), precision=0.8)
    assert anchor.generator == Mask("[UNK]")
    tags = UnitTags(pipeline, Splitter("words").spans, "[UNK]")(["[UNK][UNK] was cold"])
    assert len(tags[0]) == 4


def test_a_transformers_tokenizer_as_units_gets_advice(tiny):
    tokenizer = tiny("ner", "BertForTokenClassification").tokenizer
    for units in (tokenizer, tokenizer.tokenize):
        with pytest.raises(limpet.InputError, match="Leave out units"):
            limpet.TextExplainer(len, units=units)


@pytest.mark.parametrize("ranked", [False, True])
def test_answers_in_the_style_of_transformers_are_read_as_labels(ranked):
    def answer(text):
        best = {"label": "pos" if "good" in text else "neg", "score": 0.6 + len(text) / 100}
        return [{"label": "other", "score": 0.1}, best] if ranked else best

    anchor = limpet.TextExplainer(lambda texts: list(map(answer, texts))).anchor("a good soup")
    assert anchor.certified and anchor.prediction == "pos"
    assert [condition.text for condition in anchor.conditions] == ["good"]


def test_a_model_of_one_input_at_a_time_gets_the_wrapper_in_a_note():
    with pytest.raises(AttributeError, match="for x in batch"):
        limpet.TextExplainer(lambda text: "good" in text.lower()).anchor("a good soup")


def test_generated_text_is_quoted():
    explainer = limpet.TextExplainer(
        lambda ts: ["Sorry." if "cold" in t else "Thanks!" for t in ts]
    )
    shown = str(explainer.counterfactuals("cold soup", n=1))
    assert "predicts “Sorry.”" in shown and "(predicts “Thanks!”)" in shown
