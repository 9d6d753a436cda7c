"""Which parts of a photograph are enough for ResNet-50? Figure 3 of the Anchors paper.

    python examples/photo_anchor.py dog.jpg other.jpg another.jpg ...

The first photograph is explained. Any others show through its hidden segments; without them,
those are painted grey. The pictures go to examples/output/. Needs the "image" and "hf" extras.
"""

import argparse
from pathlib import Path

from PIL import Image
from transformers import pipeline

import limpet

OUTPUT = Path(__file__).parent / "output"

parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("photos", nargs="+", type=Image.open)
parser.add_argument("--side", type=int, default=224, help="what the network sees; less is faster")
arguments = parser.parse_args()
photo, *others = arguments.photos

model = pipeline("image-classification", model="microsoft/resnet-50")
model.image_processor.size = {"shortest_edge": arguments.side}
explainer = limpet.ImageExplainer(model, others or None)

OUTPUT.mkdir(exist_ok=True)
for name, method in [("anchor", explainer.anchor), ("surrogate", explainer.surrogate)]:
    result = method(photo)
    print(result, result.cost, sep="\n", end="\n\n")
    result.plot().figure.savefig(OUTPUT / f"photo-{name}.png")
