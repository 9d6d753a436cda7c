"""Which words of a question about a photograph decide the answer? Figure 3d of the Anchors paper.

    python examples/text_question.py dog.jpg

Needs the "hf" and "image" extras.
"""

import argparse

import torch
from PIL import Image
from transformers import BlipForQuestionAnswering, BlipProcessor

import limpet

parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("photo", type=Image.open)
parser.add_argument("--question", default="What animal is featured in this picture?")
arguments = parser.parse_args()

processor = BlipProcessor.from_pretrained("Salesforce/blip-vqa-base")
blip = BlipForQuestionAnswering.from_pretrained("Salesforce/blip-vqa-base")
pixels = processor(images=arguments.photo.convert("RGB"), return_tensors="pt").pixel_values

# The photograph never changes, so it is encoded once.
with torch.inference_mode():
    seen = blip.vision_model(pixels)
blip.vision_model.forward = lambda **_: seen


def answer(question):
    inputs = processor(text=question, return_tensors="pt")
    tokens = blip.generate(**inputs, pixel_values=pixels, max_new_tokens=5)
    return processor.decode(tokens[0], skip_special_tokens=True)


explainer = limpet.TextExplainer(lambda questions: [answer(question) for question in questions])
print(arguments.question, explainer.anchor(arguments.question, budget=500), sep="\n")
