"""Sentiment with Naive Bayes: Figure 7 and Table 1 of the MeLIME paper.

    python examples/text_naive_bayes.py FOLDER

FOLDER holds rt-polarity.neg and rt-polarity.pos, Pang and Lee's sentences from Rotten Tomatoes.
Needs the "text" extra.
"""

import argparse
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import limpet
from limpet.generators import Word2Vec

parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder

reviews = [
    (line.strip(), label)
    for label in ("negative", "positive")
    for line in (folder / f"rt-polarity.{label[:3]}").read_text(encoding="utf-8").splitlines()
]
texts, held_out, labels, _ = train_test_split(*zip(*reviews), test_size=0.2, random_state=0)
model = make_pipeline(TfidfVectorizer(), MultinomialNB()).fit(texts, labels)

explainer = limpet.TextExplainer(model, held_out + texts)
text = "the movie's thesis -- elegant technology for the masses -- is surprisingly refreshing ."

surrogate = explainer.surrogate(text, generator=Word2Vec(), local_model="statistics")
print(surrogate, end="\n\n")
for sentence in surrogate.favourable[:2] + surrogate.unfavourable[:2]:
    print(f"{model.predict_proba([sentence])[0, 1]:.3f}  {sentence}")
print(f"\n{explainer.anchor(text)}")
print(f"\n{explainer.check([{'text': 'too'}], prediction='negative')}")
