"""MeLIME's VAE generator, which tables and images share.

A domain that takes it has two methods, `latent_neighbourhood(vae, instance, radius)` and
`latent_moves(vae, instance, limits)`. In them, `vae.coder(points)` gives an object with
`encode` and `decode` on 2-D float arrays, where `points` is the domain's `Points`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from limpet.domain import Generator
from limpet.errors import InputError
from limpet.files import PathLike
from limpet.manifold.vae import Network, train
from limpet.options import check_count
from limpet.streams import Streams
from limpet.surrogates.moves import Limits, Moves
from limpet.surrogates.neighbourhood import Neighbourhood
from limpet.values import live


class Points(ABC):
    """A domain's inputs as rows of finite numbers. The domain keeps one, for its `networks`."""

    pixels: ClassVar[bool] = False
    """Whether all columns are on one scale. If not, they need no standardising."""

    def __init__(self, columns: int, random_state: int, progress: bool | None = None) -> None:
        self.columns, self.random_state, self.progress = columns, random_state, progress
        self.networks: dict[Hashable, Network] = {}

    @abstractmethod
    def training(self) -> np.ndarray:
        """The user's data, or an error if there is none."""

    @abstractmethod
    def to_batch(self, points: np.ndarray) -> Any:
        """Rows as a batch in the user's type, for the user's own encoder."""

    @abstractmethod
    def from_batch(self, batch: Any) -> np.ndarray:
        """What the user's own decoder returned, as rows."""


@dataclass(frozen=True)
class OwnCoder:
    """The user's encoder and decoder, on rows of numbers."""

    encoder: Callable[[Any], Any]
    decoder: Callable[[Any], Any]
    points: Points

    def encode(self, points: np.ndarray) -> np.ndarray:
        codes = _call(self.encoder, self.points.to_batch(points))
        codes = codes[0] if isinstance(codes, tuple) else codes  # (mean, log variance)
        codes = np.asarray(_on_host(codes), dtype=float)
        if codes.ndim != 2 or len(codes) != len(points):
            raise InputError(
                f"The encoder was given {len(points)} inputs and returned shape {codes.shape}. "
                "It must return (inputs, latent size): flatten each code."
            )
        return codes

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return self.points.from_batch(_on_host(_call(self.decoder, codes.astype(np.float32))))


Coder = Network | OwnCoder


@dataclass(frozen=True)
class VAE(Generator):
    """Neighbours from a variational autoencoder: move the instance's code a little, and decode.

    It is trained on the explainer's data when first used, once for each explainer.

    Args:
        latent: The size of a code; by default at most 16.
        epochs: Passes over the data; by default 400, or as many as fill 3,000 steps.
        encoder: Your own, in place of training: a function or torch module from a batch of
            inputs to their codes, which should be about standard normal.
        decoder: Your own: from an array of codes to a batch of inputs.
    """

    domains = ("tables", "images")

    latent: int | None = None
    epochs: int | None = None
    encoder: Callable[[Any], Any] | None = live()
    decoder: Callable[[Any], Any] | None = live()
    network: Network | None = live()
    """What `load` read."""

    def __post_init__(self) -> None:
        check_count("latent", self.latent)
        check_count("epochs", self.epochs)
        own = (self.encoder, self.decoder)
        if any(part is not None for part in own) and not all(map(callable, own)):
            raise InputError(
                "Give both encoder and decoder, as functions or torch modules, or neither."
            )

    def neighbourhood(self, domain: Any, instance: Any, radius: float | None) -> Neighbourhood:
        return domain.latent_neighbourhood(self, instance, radius)

    def moves(self, domain: Any, instance: Any, limits: Limits) -> Moves:
        return domain.latent_moves(self, instance, limits)

    def coder(self, points: Points) -> Coder:
        """The user's own pair, the loaded network, or the one trained on these points."""
        if self.encoder is not None and self.decoder is not None:
            return OwnCoder(self.encoder, self.decoder, points)
        network = self.network or self._trained(points)
        if network.columns != points.columns:
            raise InputError(
                f"This VAE was trained on inputs of {network.columns} numbers, and these have "
                f"{points.columns}. Use VAE() to train one on this explainer's data."
            )
        vars(self)["_used"] = network  # for `save` only: other data gets its own network
        return network

    def save(self, path: PathLike) -> None:
        """Write the network that this generator last used."""
        network = self.network or vars(self).get("_used")
        if network is None:
            raise InputError(
                "This VAE has trained no network. Use it once, as in "
                "explainer.surrogate(x, generator=vae), and then save it."
            )
        network.save(path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """A generator that needs no training. Loading runs no code from the file."""
        network = Network.load(path)
        return cls(latent=len(network.decoder[0]), network=network)

    def _trained(self, points: Points) -> Network:
        key = (self.latent, self.epochs)
        if key not in points.networks:
            points.networks[key] = train(
                points.training(),
                Streams(points.random_state)("vae"),
                pixels=points.pixels,
                latent=self.latent,
                epochs=self.epochs,
                progress=points.progress,
            )
        return points.networks[key]


def _call(function: Any, batch: Any) -> Any:
    """A torch module, or a method of one such as `vae.decode`, is run as a model would be."""
    owner = getattr(function, "__self__", function)
    if not hasattr(owner, "named_parameters"):
        return function(batch)
    from limpet.model.modules import TorchModule

    return TorchModule(owner).run(function, batch)


def _on_host(answer: Any) -> Any:
    return answer.detach().cpu().double().numpy() if hasattr(answer, "detach") else answer
