"""The gender of "this" in French: Table 2 of the Anchors paper. Needs the "hf" extra."""

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import limpet
from limpet.generators import MaskedLM
from limpet.targets import Contains

tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
t5 = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")


def write(prompts):
    inputs = tokenizer(prompts, padding=True, return_tensors="pt")
    return tokenizer.batch_decode(
        t5.generate(**inputs, max_new_tokens=20), skip_special_tokens=True
    )


template = "translate English to French: {text}"
explainer = limpet.TextExplainer(write, template=template)

for text, word in [
    ("We must address this question", "cette"),
    ("We must address this problem", "ce"),
]:
    print(text, "→", *write([template.format(text=text)]))
    print(explainer.anchor(text, target=Contains(word), generator=MaskedLM()), end="\n\n")
