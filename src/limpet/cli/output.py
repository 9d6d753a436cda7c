"""Results on their way out. No input is overwritten, and text stays text in a spreadsheet."""

import csv
import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import limpet
from limpet.cli.terminal import for_command_line, tell
from limpet.errors import InputError
from limpet.files import PathLike, write_whole
from limpet.results import BATCH_SUFFIX, Result

FORMULA = re.compile(r"[\t\r]|\s*[-=+@]")
RESULT_FILES = (".json", ".html")
SAVED_FILES = (".json", BATCH_SUFFIX)


def check_out(out: Path | None, suffixes: Sequence[str], *inputs: PathLike | None) -> None:
    """Before any work is done, refuse an --out that cannot be written, or that is an input."""
    if out is None:
        return
    for source in (Path(path) for path in inputs if path):
        held = source.iterdir() if source.is_dir() else [source]
        if out.exists() and any(path.exists() and path.samefile(out) for path in held):
            raise InputError(f"{out} is an input, and would be overwritten. Choose another --out.")
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise InputError(f"Here --out names a file that ends in {' or '.join(suffixes)}.")
    if not os.access(out.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write {out}: its folder does not exist, or is read-only.")


def show(result: Result, as_json: bool) -> str:
    if as_json:
        return json.dumps(result.to_dict(), allow_nan=False)
    return str(replace(result, notes=tuple(map(for_command_line, result.notes))))


def save(result: Result, path: Path | None, notes: Sequence[str]) -> None:
    """Write one result as JSON or as a page, if a path is given. A page shows the `notes`."""
    if path is None:
        return
    if path.suffix.lower() == ".json":
        result.save(path)
    else:
        limpet.report([result], path, notes=notes)
    tell(f"Wrote {path}.")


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
