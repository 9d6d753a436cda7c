"""Where the table lies in a grid: its header, and the rows below it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

import pandas as pd

from limpet.cli.tables.formats import TOP_ROWS, Grid, Rows, is_blank
from limpet.cli.tables.names import loose
from limpet.cli.tables.options import ReadOptions
from limpet.errors import InputError

NUMERIC = re.compile(r"[-+]?[\d.,]*\d")
TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt", re.IGNORECASE)


def find_table(
    grid: Grid, options: ReadOptions, expected: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    """The cells under their column names, indexed by row number. `expected` names help."""
    skipped = set(options.skip_rows)
    rows = {number: row for number, row in grid.rows.items() if number not in skipped}
    if not rows:
        raise InputError("The file has no rows.")
    if grid.names is not None:
        return _frame(rows, grid.names)
    header = _header(rows, expected) if options.header_row is None else options.header_row
    if header and header not in rows:
        raise InputError(f"--header-row {header} is empty, or outside the file.")
    if header > min(rows) and options.header_row is None:
        notes.append(f"Took row {header} as the header, and left out what is above it.")
    body = {number: row for number, row in rows.items() if number > header}
    if not body:
        raise InputError("The file has a header, but no rows below it.")
    cells = _frame(body, _names(rows.get(header), body))
    _refuse_totals(cells, options)
    return cells


def _frame(rows: Rows, names: list[str]) -> pd.DataFrame:
    """A column with no name is called by its position, or left out if it is empty too."""
    labels = [name or str(position) for position, name in enumerate(names, start=1)]
    cells = pd.DataFrame(list(rows.values()), index=list(rows), columns=labels, dtype=object)
    kept = [i for i, name in enumerate(names) if name or not all(map(is_blank, cells.iloc[:, i]))]
    return cells.iloc[:, kept]


def _header(rows: Rows, expected: Sequence[str]) -> int:
    """The row with most of the expected names, or else the first that is too full for a title."""
    top = dict(islice(rows.items(), TOP_ROWS))
    wanted = set(map(loose, expected))
    named = {number: len(wanted & set(map(loose, row))) for number, row in top.items()}
    if 2 * max(named.values()) > len(wanted):
        return max(named, key=named.__getitem__)

    filled = {n: {i for i, cell in enumerate(row) if not is_blank(cell)} for n, row in top.items()}
    used = set().union(*filled.values())
    needed = used - {0}  # pandas and R save their row labels first, with no name
    full = (n for n in top if 2 * len(filled[n]) > len(used) or needed <= filled[n])
    number = next(full, min(top))
    numeric = any(NUMERIC.fullmatch(str(cell).strip()) for cell in top[number])
    if numeric or any(position < len(top[number]) for position in needed - filled[number]):
        raise InputError(
            f"Row {number} does not look like a header: it has {'numbers' if numeric else 'gaps'}. "
            "Give the header's row with --header-row, or --header-row 0 if there is none."
        )
    return number


def _names(header: list[Any] | None, body: Rows) -> list[str]:
    """A name for each of the rows' cells, once it is sure that they line up with the header."""
    width = Counter(map(len, body.values())).most_common(1)[0][0]
    names = [str(cell).strip() for cell in header or [""] * width]
    spare = [cell for row in body.values() for cell in row[len(names) :]] + names[width:]
    if not all(map(is_blank, spare)):
        width = len(names)
    for number, row in body.items():
        if len(row) != width:
            raise InputError(
                f"Row {number} has {len(row)} cells, where {width} are expected. Mend it, "
                f"leave it out with --skip-rows {number}, or check --separator and --header-row."
            )
    return (names + [""] * width)[:width]


def _refuse_totals(cells: pd.DataFrame, options: ReadOptions) -> None:
    number, text = cells.index[-1], set(map(loose, options.text_columns))
    for name, column in cells.items():
        last = str(column.iloc[-1])
        if TOTAL.fullmatch(last.strip()) and loose(name) not in text and sum(column == last) == 1:
            raise InputError(
                f"Row {number} looks like a row of totals. Leave it out with "
                f"--skip-rows {number}, or keep it with --text-columns {name!r}."
            )
