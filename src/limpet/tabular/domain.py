"""Tables as a domain."""

from collections.abc import Sequence
from typing import Any

from limpet.anchors.space import Space
from limpet.domain import Domain, Generator
from limpet.latent import VAE
from limpet.schema import Rule
from limpet.surrogates.moves import Limits, Moves
from limpet.surrogates.neighbourhood import Neighbourhood
from limpet.tabular.crowd import TableCrowd
from limpet.tabular.fields import key
from limpet.tabular.frames import Frame
from limpet.tabular.generators import Edits, Resample
from limpet.tabular.latent import LatentNeighbourhood, TablePoints
from limpet.tabular.rules import row_meeting
from limpet.tabular.smoothing import KDE
from limpet.tabular.table import Row, Table

BUDGET, BUDGET_CELLS = 200_000, 50_000_000
"""A search keeps the rows that it tries, so a wide table gets fewer by default."""


class TableDomain(Domain):
    name = "tables"

    def __init__(self, table: Table) -> None:
        self.table = table
        self.budget = min(BUDGET, BUDGET_CELLS // len(table.features))

    def read(self, x: Any) -> Row:
        return x if isinstance(x, Row) else self.table.read(x)

    def fingerprint(self, instance: Row) -> bytes:
        return instance.codes.tobytes() + repr([key(v) for v in instance.unseen.values()]).encode()

    def default_generator(self, method: str) -> Generator:
        if method == "counterfactuals":
            return Edits()
        return KDE() if method == "surrogate" else Resample()

    def latent_neighbourhood(self, vae: VAE, row: Row, radius: float | None) -> Neighbourhood:
        table, seed = self.table, self.random_state
        points = table.derived("points", lambda: TablePoints(table, seed, self.progress))
        return LatentNeighbourhood(points, vae, row, radius)

    def latent_moves(self, vae: VAE, row: Row, limits: Limits) -> Moves:
        return Generator.moves(vae, self, row, limits)  # which refuses

    def split(self, xs: Any) -> Sequence[Any]:
        return Rows(Frame(xs))

    def crowd(self, xs: Any) -> TableCrowd:
        return TableCrowd(self, xs)

    def identity(self) -> Any:
        categories = [list(feature.codes) for feature in self.table.features]
        return self.table.data, categories, self.table.schema.detached()

    def space_for_rule(self, rule: Rule, generator: Generator) -> Space:
        return generator.space(self, row_meeting(self.table, rule))


class Rows(Sequence[Any]):
    """The rows of a table, each taken out only when it is needed."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    def __len__(self) -> int:
        return int(self.frame.length)

    def __getitem__(self, index: Any) -> Any:
        return self.frame.row(range(len(self))[index])
