"""The ways to make inputs near an instance."""

from limpet.domain import Generator
from limpet.image.generators import Fill, Superimpose
from limpet.latent import VAE
from limpet.tabular.generators import Edits, Observed, Resample
from limpet.tabular.smoothing import KDE, KDEPCA, Gaussian
from limpet.text.generators import Mask, MaskedLM, SimilarWords, Word2Vec

__all__ = [
    "KDE",
    "KDEPCA",
    "VAE",
    "Edits",
    "Fill",
    "Gaussian",
    "Generator",
    "Mask",
    "MaskedLM",
    "Observed",
    "Resample",
    "SimilarWords",
    "Superimpose",
    "Word2Vec",
]
