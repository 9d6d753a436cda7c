"""The part of speech of "play": Table 1 of the Anchors paper.

Needs the "spacy" extra, and: python -m spacy download en_core_web_sm
"""

import spacy

import limpet
from limpet.targets import At

nlp = spacy.load("en_core_web_sm", exclude=["parser", "ner", "lemmatizer"])


def tag(texts):
    return [[token.pos_ for token in doc] for doc in nlp.pipe(texts)]


explainer = limpet.TextExplainer(tag, units=nlp.tokenizer)

for text in ["I want to play ball.", "I went to a play yesterday.", "I play ball on Mondays."]:
    position = [token.text for token in nlp.tokenizer(text)].index("play")
    print(text, explainer.anchor(text, target=At(position)), sep="\n", end="\n\n")
