"""What does a detector need to find one box? A function of its output is the target.

    python examples/face_box.py

The detector is OpenCV's face cascade and the photograph NASA's, both from scikit-image. The
picture goes to examples/output/. Needs the "image" extra.
"""

from pathlib import Path

from skimage import data
from skimage.feature import Cascade

import limpet

OUTPUT = Path(__file__).parent / "output"

cascade = Cascade(data.lbp_frontal_face_cascade_filename())
photo = data.astronaut()[::2, ::2]


def detect(batch):
    """A list of boxes for each image."""
    sizes = {"min_size": (30, 30), "max_size": (80, 80)}
    return [cascade.detect_multi_scale(image, 1.2, step_ratio=1, **sizes) for image in batch]


def overlap(a, b):
    """Intersection over union."""
    height = min(a["r"] + a["height"], b["r"] + b["height"]) - max(a["r"], b["r"])
    width = min(a["c"] + a["width"], b["c"] + b["width"]) - max(a["c"], b["c"])
    common = max(height, 0) * max(width, 0)
    return common / (a["height"] * a["width"] + b["height"] * b["width"] - common)


face = detect([photo])[0][0]


def finds_the_face(boxes):
    return any(overlap(box, face) > 0.5 for box in boxes)


anchor = limpet.ImageExplainer(detect).anchor(photo, target=finds_the_face)
print(face, anchor, anchor.cost, sep="\n")
OUTPUT.mkdir(exist_ok=True)
anchor.plot().figure.savefig(OUTPUT / "face-box.png")
