"""Which words of a message decide a sampled language model's answer? Needs the "hf" extra."""

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import limpet
from limpet.targets import Contains

tokenizer = AutoTokenizer.from_pretrained("google/flan-t5-small")
flan = AutoModelForSeq2SeqLM.from_pretrained("google/flan-t5-small")
torch.manual_seed(0)


def answer(prompts):
    inputs = tokenizer(prompts, padding=True, return_tensors="pt")
    tokens = flan.generate(**inputs, max_new_tokens=4, do_sample=True, temperature=0.3)
    return tokenizer.batch_decode(tokens, skip_special_tokens=True)


template = "Review: {text}\nIs this review positive or negative?"
explainer = limpet.TextExplainer(answer, template=template)

text = "The room was small but the staff were wonderful"
anchor = explainer.anchor(text, target=Contains("positive"), budget=600)
print(anchor, anchor.cost, sep="\n")
