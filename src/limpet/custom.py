"""The parts from which to build a domain or a generator."""

from limpet.anchors.space import Levels, Space
from limpet.domain import Domain, Generator
from limpet.masks import KEPT, MaskNeighbourhood, MaskSpace
from limpet.schema import Condition, Schema
from limpet.surrogates.moves import Limits, Moves
from limpet.surrogates.neighbourhood import Neighbourhood
from limpet.text.generators import WordGenerator
from limpet.values import live

__all__ = [
    "KEPT",
    "Condition",
    "Domain",
    "Generator",
    "Levels",
    "Limits",
    "MaskNeighbourhood",
    "MaskSpace",
    "Moves",
    "Neighbourhood",
    "Schema",
    "Space",
    "WordGenerator",
    "live",
]
