"""The ways to make inputs near an instance."""

from limpet.domain import Generator
from limpet.latent import VAE

__all__ = [
    "VAE",
    "Generator",
]
