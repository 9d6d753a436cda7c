"""What "not" does to sentiment: Figure 1 of the Anchors paper. Needs the "hf" extra."""

from transformers import pipeline

import limpet
from limpet.generators import MaskedLM

model = pipeline(
    "text-classification", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
)
explainer = limpet.TextExplainer(model)

for text in ["This movie is not bad.", "This movie is not very good."]:
    print(text, explainer.anchor(text), sep="\n", end="\n\n")
print(explainer.counterfactuals("This movie is not bad.", generator=MaskedLM()))
