"""Results on their way out. Users' text stays text in a spreadsheet and in a terminal."""

import csv
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from limpet.errors import InputError
from limpet.files import PathLike, write_whole

FORMULA = re.compile(r"[\t\r]|\s*[-=+@]")
# Control characters, line separators, overrides of text direction and lone surrogates.
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep: str = "\n") -> str:
    r"""Spell out the characters that would steer a terminal, other than those in `keep`.

    >>> print(printable("\x1b[31mred\n", keep=""))
    \x1b[31mred\n
    """
    return CONTROL.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write CSV or Parquet, by the file's name, whole or not at all. The index is left out."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet}
    if not (write := writers.get(Path(path).suffix.lower())):
        raise InputError(f"Cannot write {path}: a table's name must end in .csv or .parquet.")
    with write_whole(path) as draft:
        write(frame.rename(columns=str), draft)


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    rows = [frame.columns, *frame.astype(object).where(frame.notna(), None).to_numpy()]
    # Excel takes a file for UTF-8 only by its byte-order mark. Quotes hold a cell together
    # whatever separator a spreadsheet expects.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)


def _inert(cell: Any) -> Any:
    """A cell that no spreadsheet runs: an apostrophe marks what looks like a formula as text."""
    if isinstance(cell, list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    import duckdb

    # By default a column's type would be guessed from a sample of its rows.
    with duckdb.connect(config={"pandas_analyze_sample": len(frame) + 1}) as database:
        database.from_df(frame).write_parquet(str(path))
