"""The ways to make inputs near an instance."""

from limpet.domain import Generator

__all__ = [
    "Generator",
]
