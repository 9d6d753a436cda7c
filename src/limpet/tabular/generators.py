"""The generators that take rows straight from the data."""

from dataclasses import dataclass
from typing import Any

from limpet.anchors.space import Space
from limpet.domain import Generator
from limpet.surrogates.moves import Limits, Moves
from limpet.tabular.moves import EditMoves
from limpet.tabular.spaces import ObservedSpace, ResampleSpace
from limpet.tabular.table import Row


@dataclass(frozen=True)
class Resample(Generator):
    """For anchors, the default: a row of the data, with each value that breaks the rule replaced
    by one from its column that meets it. Rules name what the model really uses."""

    domains = ("tables",)
    anywhere = True

    def space(self, domain: Any, instance: Row) -> Space:
        return ResampleSpace(domain.table, instance, domain.random_state)


@dataclass(frozen=True)
class Observed(Generator):
    """For anchors: real rows only. The search sees 40% of the data and the certificate the rest,
    so the claim is about future rows, if the model was not trained on this data."""

    domains = ("tables",)
    anywhere = True

    def space(self, domain: Any, instance: Row) -> Space:
        return ObservedSpace(domain.table, instance, domain.random_state)


@dataclass(frozen=True)
class Edits(Generator):
    """For counterfactuals: a few features take other values from the data, and changes that land
    near a real row come first."""

    domains = ("tables",)

    def moves(self, domain: Any, instance: Row, limits: Limits) -> Moves:
        return EditMoves(domain.table, instance, limits, domain.random_state)
