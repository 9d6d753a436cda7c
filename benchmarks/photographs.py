"""ResNet-50 on small photographs, with its outputs remembered on disk."""

import hashlib
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.datasets import data_file
from benchmarks.measure import Run, measure
from benchmarks.tasks import CACHE

NAMES = [
    "dog.jpg", "chelsea.png", "coffee.jpg", "burger.jpg", "cat.jpg", "pizza.jpg", "shuttle.jpg",
    "rocket.jpg", "baby-bear.jpg",
]  # fmt: skip
SIDE = 128
MEAN, SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@dataclass(frozen=True)
class Photograph:
    pixels: np.ndarray
    segments: np.ndarray

    def masked(self, kept: np.ndarray) -> np.ndarray:
        """For each row of `kept`, the other segments in their own mean colours."""
        means = [self.pixels[self.segments == each].mean(axis=0) for each in range(kept.shape[1])]
        return np.where(kept[:, self.segments, None], self.pixels, np.array(means)[self.segments])


def photograph(row: int) -> Photograph:
    """Kept on disk, because the peers' scikit-image and Pillow are other versions."""
    path = CACHE / f"photograph-{row}.npz"
    if not path.exists():
        from PIL import Image
        from skimage.segmentation import slic

        image = Image.open(data_file(f"photos/{NAMES[row]}")).convert("RGB").resize((SIDE, SIDE))
        pixels = np.asarray(image)
        CACHE.mkdir(exist_ok=True)
        segments = slic(pixels, n_segments=15, compactness=20, sigma=0.5, start_label=0)
        np.savez(path, pixels=pixels.astype(np.float32), segments=segments)
    return Photograph(**np.load(path))


@cache
def _network() -> Any:
    from transformers import AutoModelForImageClassification

    return AutoModelForImageClassification.from_pretrained("microsoft/resnet-50").eval()


def _forward(images: np.ndarray) -> np.ndarray:
    import torch

    batch = torch.tensor((images / 255 - MEAN) / SPREAD, dtype=torch.float32).permute(0, 3, 1, 2)
    with torch.no_grad():
        return _network()(batch).logits.softmax(dim=1).numpy()


@cache
def ms_per_row() -> float:
    images = photograph(0).pixels[None].repeat(16, axis=0)
    _forward(images)
    start = perf_counter()
    _forward(images)
    return 1000 * (perf_counter() - start) / len(images)


class ResNet:
    """The class probabilities of images from 0 to 255. It keeps count of its own time."""

    def __init__(self) -> None:
        self.ms = 0.0
        self._store = sqlite3.connect(CACHE / "resnet.sqlite", timeout=60)
        self._store.execute("CREATE TABLE IF NOT EXISTS seen (image BLOB PRIMARY KEY, scores BLOB)")

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        start = perf_counter()
        scores = np.array([self._scores(np.rint(image).astype(np.uint8)) for image in batch])
        self.ms += 1000 * (perf_counter() - start)
        return scores

    def _scores(self, image: np.ndarray) -> np.ndarray:
        key = hashlib.sha1(image.tobytes()).digest()
        if seen := self._store.execute("SELECT scores FROM seen WHERE image = ?", [key]).fetchone():
            return np.frombuffer(seen[0], dtype=np.float32)
        (scores,) = _forward(image[None])
        with self._store:
            self._store.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", [key, scores.tobytes()])
        return scores


def run(build: Callable, task: str, rows: int) -> Run:
    """Measure a contender, with the time that it spent outside the model as "Own ms"."""
    photographs = [photograph(row) for row in range(rows)]
    model = ResNet()
    model_ms = []

    def build_and_clock(counted: Callable) -> tuple[Callable, Callable]:
        explain, read = build(counted)

        def clock_and_read(photo: Photograph, result: Any) -> Any:
            model_ms.append(model.ms)
            model.ms = 0.0
            return read(photo, result)

        return explain, clock_and_read

    result = measure(build_and_clock, model, photographs)
    for explanation, ms in zip(result["explanations"], model_ms):
        explanation["figures"]["Own ms"] = explanation["figures"].pop("ms") - ms
    return result


def charged_ms(figures: dict[str, float]) -> float:
    """The time of an explanation, had every row gone through the network."""
    return figures["Own ms"] + figures["Rows"] * ms_per_row()
