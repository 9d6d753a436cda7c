"""The generators that make new rows by adding noise."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from limpet.anchors.space import Space
from limpet.domain import Generator
from limpet.errors import InputError
from limpet.manifold.pca import principal_axes
from limpet.surrogates.neighbourhood import Neighbourhood
from limpet.tabular.jitter import Jitter
from limpet.tabular.kernel_space import KernelSpace
from limpet.tabular.nearness import Nearness
from limpet.tabular.neighbours import GaussianNeighbourhood, KernelNeighbourhood
from limpet.tabular.table import Row


@dataclass(frozen=True)
class KDE(Generator):
    """Real rows with a little noise, kept valid by `limpet.tabular.jitter.Jitter`. The default for
    surrogates, which take the rows within `radius` standard deviations of the instance. Anchors
    take the rows that meet the rule, and come out shorter than with `Resample`.

    Args:
        bandwidth: The noise, in standard deviations of each column. By default it follows the
            distance between rows. 0 gives real rows only.
    """

    domains = ("tables",)
    anywhere = True

    bandwidth: float | None = None

    def __post_init__(self) -> None:
        _check_bandwidth(self.bandwidth)

    def space(self, domain: Any, instance: Row) -> Space:
        return KernelSpace(domain.table, instance, domain.random_state, self.bandwidth)

    def neighbourhood(self, domain: Any, instance: Row, radius: float | None) -> Neighbourhood:
        table = domain.table
        nearness = table.derived("nearness", lambda: Nearness(Jitter.of(table)))
        return KernelNeighbourhood(nearness, instance, radius, self.bandwidth)


@dataclass(frozen=True)
class KDEPCA(Generator):
    """For surrogates: `KDE` along the principal components only, so that numbers which move
    together in the data move together in the neighbours.

    Args:
        components: How many to keep, or the share of the variance that they must explain.
        bandwidth: As for `KDE`.
    """

    domains = ("tables",)

    components: int | float = 0.99
    bandwidth: float | None = None

    def __post_init__(self) -> None:
        _check_bandwidth(self.bandwidth)
        given = self.components
        count = isinstance(given, Integral) and not isinstance(given, bool) and given > 0
        if not count and not (isinstance(given, float | np.floating) and 0 < given <= 1):
            raise InputError(
                "components must be a count, such as 3, or a share of the variance, such as "
                f"0.99; got {given!r}."
            )

    def neighbourhood(self, domain: Any, instance: Row, radius: float | None) -> Neighbourhood:
        jitter, components = Jitter.of(domain.table), np.asarray(self.components).item()

        def along_components() -> Nearness:
            points = jitter.standardised(jitter.sample[:, jitter.numbers])
            return Nearness(jitter, principal_axes(points, components))

        nearness = domain.table.derived(("nearness", repr(components)), along_components)
        return KernelNeighbourhood(nearness, instance, radius, self.bandwidth)


@dataclass(frozen=True)
class Gaussian(Generator):
    """For surrogates: plain LIME, for comparison. Each feature gets its own noise, of `radius`
    standard deviations, so neighbours may lie where the model has seen no data."""

    domains = ("tables",)

    def neighbourhood(self, domain: Any, instance: Row, radius: float | None) -> Neighbourhood:
        return GaussianNeighbourhood(domain.table, instance, radius)


def _check_bandwidth(bandwidth: Any) -> None:
    number = isinstance(bandwidth, Real) and not isinstance(bandwidth, bool)
    if bandwidth is not None and not (number and 0 <= bandwidth < np.inf):
        raise InputError(
            f"bandwidth must be a number of standard deviations, such as 0.2; got {bandwidth!r}."
        )
