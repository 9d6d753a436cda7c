"""A small variational autoencoder on plain arrays, one row a point.

Only training needs torch. A trained network is a few NumPy arrays.
"""

import math
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.special import expit

from limpet.errors import InputError, require
from limpet.files import PathLike, write_whole

MINI_BATCH = 128
MOST_STEPS, MOST_EPOCHS = 3_000, 400
"""The length of training, unless a number of epochs is given."""

Layers = tuple[Any, ...]
"""Weights and biases in turn."""


@dataclass(frozen=True, eq=False)
class Network:
    """A trained encoder and decoder. Codes of typical points are about standard normal."""

    encoder: Layers
    decoder: Layers
    offset: np.ndarray
    scale: np.ndarray
    bounded: np.ndarray
    """The columns that lie between 0 and 1 once scaled: pixels, and one-hot columns."""

    @property
    def columns(self) -> int:
        return len(self.offset)

    def encode(self, points: np.ndarray) -> np.ndarray:
        """The most likely code of each point."""
        moments = _forward(self.encoder, (points - self.offset) / self.scale)
        return np.hsplit(moments, 2)[0]

    def decode(self, codes: np.ndarray) -> np.ndarray:
        """The mean point of each code. A one-hot column comes back as a probability."""
        # Doubles, so that rounding to the data's dtype does not depend on the batch's size.
        raw = _forward(self.decoder, np.asarray(codes, dtype=float))
        return np.asarray(np.where(self.bounded, expit(raw), raw) * self.scale + self.offset)

    def save(self, path: PathLike) -> None:
        arrays: dict[str, Any] = {}
        for field in fields(self):
            value = getattr(self, field.name)
            layered = isinstance(value, tuple)
            arrays |= _numbered(field.name, value) if layered else {field.name: value}
        with write_whole(path) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote. Loading runs no code from the file."""
        try:
            with open(path, "rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
            encoder, decoder = (
                tuple(arrays[name] for name in sorted(arrays) if name.startswith(part))
                for part in ("encoder", "decoder")
            )
            network = cls(encoder, decoder, arrays["offset"], arrays["scale"], arrays["bounded"])
            network.decode(network.encode(network.offset[None]))
        except (ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} is not a VAE that limpet saved, or it is damaged. Train it again, and "
                "write it with VAE.save."
            ) from error
        return network


def train(
    points: np.ndarray,
    rng: np.random.Generator,
    *,
    pixels: bool = False,
    latent: int | None = None,
    epochs: int | None = None,
    progress: bool | None = None,
) -> Network:
    """Fit a network to finite points, on a GPU where there is one.

    `pixels` puts all columns on one scale. Otherwise a column of zeros and ones is a
    probability, and any other is standardised.
    """
    count, columns = points.shape
    offset, scale, bounded = _scaling(points, pixels)
    latent = latent or min(columns, 16)
    hidden = int(np.clip(4 * columns, 64, 256))
    trainer = _Trainer(
        _initial([columns, hidden, hidden, 2 * latent], rng),
        _initial([latent, hidden, hidden, columns], rng),
        bounded,
    )
    epoch = math.ceil(count / MINI_BATCH)
    steps = epochs * epoch if epochs else min(MOST_STEPS, MOST_EPOCHS * epoch)
    for step in _shown(range(steps), progress):
        batch = (points[rng.integers(count, size=MINI_BATCH)] - offset) / scale
        trainer.step(batch, rng.standard_normal((MINI_BATCH, latent)), step / steps)
    encoder, decoder = (
        tuple(tensor.detach().cpu().numpy().astype(float) for tensor in layers)
        for layers in (trainer.encoder, trainer.decoder)
    )
    return Network(encoder, decoder, offset, scale, bounded)


class _Trainer:
    """Raw tensors, because torch's own layers draw their weights from its global stream."""

    def __init__(self, encoder: Layers, decoder: Layers, bounded: np.ndarray) -> None:
        self.torch = torch = require("torch", "vae")
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        with torch.inference_mode(False):
            self.encoder, self.decoder, (self.log_noise,) = (
                tuple(self._tensor(array).requires_grad_() for array in arrays)
                for arrays in (encoder, decoder, [np.full(len(bounded), -1.0)])
            )
            self.bounded = self._tensor(bounded)
        self.optimiser = torch.optim.Adam([*self.encoder, *self.decoder, self.log_noise])

    def step(self, batch: np.ndarray, noise: np.ndarray, done: float) -> None:
        self.optimiser.param_groups[0]["lr"] = 2e-3 * min(1.0, 2 * (1 - done))
        with self.torch.inference_mode(False), self.torch.enable_grad():
            self.optimiser.zero_grad()
            # The prior comes in slowly, or the decoder learns to do without the code.
            self._loss(self._tensor(batch), self._tensor(noise), min(1.0, 5 * done)).backward()
            self.optimiser.step()

    def _loss(self, points: Any, noise: Any, prior: float) -> Any:
        """The negative evidence lower bound."""
        relu, softplus = self.torch.relu, self.torch.nn.functional.softplus
        mean, log_spread = _forward(self.encoder, points, relu).chunk(2, dim=1)
        spread = log_spread.clamp(max=3).exp()
        raw = _forward(self.decoder, mean + spread * noise, relu)
        log_noise = self.log_noise.clamp(min=-3)
        gaussian = ((raw - points) / log_noise.exp()) ** 2 / 2 + log_noise
        misfit = self.bounded * (softplus(raw) - points * raw) + (1 - self.bounded) * gaussian
        divergence = (mean**2 + spread**2) / 2 - spread.log()
        return (misfit.sum() + prior * divergence.sum()) / len(points)

    def _tensor(self, array: np.ndarray) -> Any:
        return self.torch.tensor(array, dtype=self.torch.float32, device=self.device)


def _forward(layers: Layers, values: Any, relu: Callable[[Any], Any] = lambda v: v.clip(0)) -> Any:
    for index in range(0, len(layers), 2):
        values = (relu(values) if index else values) @ layers[index] + layers[index + 1]
    return values


def _initial(widths: list[int], rng: np.random.Generator) -> Layers:
    layers: list[np.ndarray] = []
    for before, after in pairwise(widths):
        layers += [rng.uniform(-1, 1, (before, after)) / np.sqrt(before), np.zeros(after)]
    return tuple(layers)


def _scaling(points: np.ndarray, pixels: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if pixels:
        low, high, ones = float(points.min()), float(points.max()), np.ones(points.shape[1])
        return low * ones, (high - low or 1) * ones, ones.astype(bool)
    bounded = np.asarray(((points == 0) | (points == 1)).all(axis=0))
    spread = points.std(axis=0)
    offset = np.where(bounded, 0.0, points.mean(axis=0))
    return offset, np.where(bounded | (spread == 0), 1.0, spread), bounded


def _numbered(name: str, layers: Layers) -> dict[str, Any]:
    return {f"{name}{index}": array for index, array in enumerate(layers)}


def _shown(steps: range, progress: bool | None) -> Any:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    if progress is None:
        progress = console.is_terminal or console.is_jupyter
    return track(steps, "Training the VAE", console=console, transient=True) if progress else steps
