"""Many rows at once, read and matched a column at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from limpet.anchors.result import Anchor
from limpet.crowd import Crowd
from limpet.model.requests import Request, Samples, Source
from limpet.tabular.fields import Field, key
from limpet.tabular.frames import Frame
from limpet.tabular.layout import Coded, Column
from limpet.tabular.rules import clause
from limpet.tabular.table import Row, Table, TableSource

if TYPE_CHECKING:
    from limpet.tabular.domain import TableDomain

BLOCK = 2048


class TableCrowd(Crowd):
    adopts = True
    per_task = 64

    def __init__(self, domain: "TableDomain", xs: Any) -> None:
        self.domain, self.table, self.frame = domain, domain.table, Frame(xs)
        self.rows: Sequence[Row | None] = []
        """None for one that cannot be read."""
        if self.frame.length:
            # The wrong columns are a fault of the whole table, and not of each row.
            self.table.cells(self.frame.row(0))
            try:
                self.rows = _read_columns(self.table, self.frame)
            except (ValueError, TypeError):
                self.rows = list(map(self._read, range(self.frame.length)))
        blank = np.zeros((1, len(self.table.features)))
        codes = [row.codes if row else blank for row in self.rows]
        self.codes = np.asfortranarray(np.concatenate([blank[:0], *codes]))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: int) -> Any:
        return self.rows[row] or self.frame.row(row)

    def blocks(self, rows: np.ndarray) -> Sequence[np.ndarray]:
        rows = rows[[self.rows[row] is not None for row in rows.tolist()]]
        return [rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK)]

    def request(self, block: np.ndarray, source_of: Callable[[Any], Source]) -> Request:
        return Request(_Listed(self), block[:, None])

    def covered(self, anchor: Anchor, rows: np.ndarray) -> np.ndarray:
        for each in (clause(self.table, condition) for condition in anchor.conditions):
            codes = self.codes[:, each.unit][rows]
            meets = each.meets(codes)
            if not each.feature.field.ordered:
                unseen = np.flatnonzero(codes == each.feature.unseen_code)
                values = [self[row].unseen[each.unit] for row in rows[unseen].tolist()]
                meets[unseen] = each.condition.meets_values(values)
            rows = rows[meets]
        return rows

    def adopted(self, anchor: Anchor, owner: int, rows: np.ndarray) -> Iterator[dict[str, Any]]:
        stale = TableSource(self.table, self[owner]).outside()
        notes = tuple(note for note in anchor.notes if note not in stale)
        for row in rows.tolist():
            source = TableSource(self.table, self[row])
            yield {
                "schema": self.table.schema,
                "instance": source.records(source.instance)[0],
                "notes": (*source.outside(), *notes),
            }

    def _read(self, row: int) -> Row | None:
        with suppress(ValueError, TypeError):
            return self.table.read(self.frame.row(row))
        return None


class _Listed(Source):
    """The crowd's own rows. A sample is a row's position."""

    kin = "listed rows"

    def __init__(self, crowd: TableCrowd) -> None:
        self.crowd, self.batch_size = crowd, crowd.table.batch_size

    def inputs(self, samples: Samples) -> Any:
        rows = [self.crowd[row] for row in samples[:, 0].tolist()]
        return self.crowd.table.build([(row, row.codes) for row in rows])

    def join(self, parts: Sequence[tuple[Source, Samples]]) -> Any:
        return self.inputs(np.concatenate([samples for _, samples in parts]))


def _read_columns(table: Table, frame: Frame) -> list[Row]:
    """What `Table.read` gives for each row; an error if it would refuse any."""
    codes = np.empty((frame.length, len(table.features)))
    unseen: list[dict[int, Any]] = [{} for _ in range(frame.length)]
    for unit, feature in enumerate(table.features):
        column = _column(table, frame, feature.field)
        if not isinstance(column, Coded):
            codes[:, unit] = column.astype(np.float32) if feature.single_precision else column
            continue
        known = {} if feature.opaque else feature.codes
        recode = [known.get(key(value), feature.unseen_code) for value in column.values]
        codes[:, unit] = np.array([*recode, feature.missing_code])[column.codes]
        for row in np.flatnonzero(codes[:, unit] == feature.unseen_code).tolist():
            unseen[row][unit] = column.values[column.codes[row]]
            table.check_kind(unit, unseen[row][unit])
    return list(map(Row, (codes + 0.0)[:, None], unseen))


def _column(table: Table, frame: Frame, field: Field) -> Column:
    found = frame.columns if frame.named else len(frame.columns)
    series = frame.series(table.schema.positions_in(found, field.positions)[0])
    if field.ordered and series.dtype.kind not in ("M" if field.type == "date" else "biuf"):
        return np.array([field.number(cell) for cell in series.tolist()])  # which checks each
    return table.schema.read(frame, field)
