"""The ways to make inputs near an instance."""

from limpet.domain import Generator
from limpet.image.generators import Fill, Superimpose
from limpet.latent import VAE
from limpet.tabular.generators import Observed, Resample

__all__ = [
    "VAE",
    "Fill",
    "Generator",
    "Observed",
    "Resample",
    "Superimpose",
]
