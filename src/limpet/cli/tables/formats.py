"""Each file format as a grid of cells, with nothing interpreted yet."""

import csv
import glob
import gzip
import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from limpet.cli.tables.names import loose
from limpet.cli.tables.numbers import whole
from limpet.cli.tables.options import ReadOptions
from limpet.errors import InputError

SEPARATORS = ",;\t|"
TOP_ROWS = 100  # enough to see a table's shape below any title

Rows = dict[int, list[Any]]


@dataclass(frozen=True)
class Grid:
    """A file's rows that are not empty, by the number that an editor shows beside them."""

    rows: Rows
    names: list[str] | None = None  # where the format itself names the columns
    decimal: str | None = None  # the format's usual mark, for numbers that leave it open
    typed: bool = False  # whether the format tells text from numbers and dates


def read_grid(path: Path, options: ReadOptions, expected: Sequence[str]) -> Grid:
    """Read a file in the format that its name gives. `expected` names help to find the sheet."""
    if not path.is_file():
        raise InputError("There is no such file.")
    match Path(path.name.lower().removesuffix(".gz")).suffix:
        case ".csv" | ".tsv" | ".tab" | ".txt" | ".data" | "":
            return _delimited(_text(path, options.encoding), options.separator)
        case ".jsonl" | ".ndjson":
            return _json_lines(_text(path, options.encoding))
        case ".xlsx" | ".xlsm":
            return _workbook(path, options.sheet, expected)
        case ".parquet" | ".pq":
            return _parquet(path)
    raise InputError("Save the table as .csv, .tsv, .xlsx, .parquet or .jsonl, with that ending.")


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _filled(rows: Rows) -> Rows:
    """Without the rows that are empty, or only a line of dashes."""
    return {n: row for n, row in rows.items() if any(str(cell).strip().strip("-") for cell in row)}


def _text(path: Path, encoding: str) -> str:
    try:
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding=encoding) as file:
            text: str = file.read().removeprefix("\ufeff")
        if "\0" in text[:2]:  # UTF-16 without its mark passes for UTF-8
            raise UnicodeError
        return text
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try cp1252 or utf-16.") from None
    except UnicodeError:
        raise InputError(
            f"The file is not {encoding.upper()} text. Save it as UTF-8, or name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16."
        ) from None


def _delimited(text: str, separator: str | None) -> Grid:
    separator = separator or _separator(text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: Rows = {}
    line = 1
    try:
        for row in reader:
            rows[line], line = row, reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Row {line} has a quotation mark out of place, or a huge cell ({error}). "
            "Put the whole cell in quotes, and double the marks inside it."
        ) from None
    return Grid(_filled(rows), decimal="." if separator == "," else None)


def _separator(text: str) -> str:
    """The separator that gives the most rows the same number of cells."""
    top = list(islice(filter(str.strip, io.StringIO(text[:100_000])), TOP_ROWS))
    regular = {}
    for separator in SEPARATORS if top else ():
        widths = Counter(map(len, csv.reader(top, delimiter=separator, skipinitialspace=True)))
        rows, width = max((rows, width) for width, rows in widths.items())
        if width > 1:
            regular[separator] = rows / widths.total()
    best = [separator for separator, share in regular.items() if share == max(regular.values())]
    if len(best) > 1:
        raise InputError(
            f"Cells could be separated by {best[0]!r} or {best[1]!r}. Say which with --separator."
        )
    return best[0] if best else ","


def _json_lines(text: str) -> Grid:
    records = {}
    for number, line in enumerate(io.StringIO(text), start=1):
        try:
            records[number] = {**json.loads(line)} if line.strip() else {}
        except (ValueError, TypeError):
            raise InputError(
                f'Row {number} is not a JSON object. Each line must be one, like {{"age": 31}}.'
            ) from None
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    rows = {n: [whole(row.get(name)) for name in names] for n, row in records.items() if row}
    return Grid(rows, names, decimal=".")


def _workbook(path: Path, sheet: str | None, expected: Sequence[str]) -> Grid:
    import openpyxl  # pandas would turn an error such as #DIV/0! into a missing value

    try:
        book = openpyxl.load_workbook(path, data_only=True)
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"This is not a readable workbook ({error}). Save it again.") from None
    sheets = {each.title: _cells(each.values) for each in book.worksheets}
    used = [name for name, rows in sheets.items() if rows] or list(sheets)[:1]
    suitable = [name for name in used if _has_header(sheets[name], expected)] or used
    if sheet is None and len(suitable) == 1:
        sheet = suitable[0]
    if sheet not in sheets:
        raise InputError(f"Choose one of the sheets with --sheet: {', '.join(map(repr, used))}.")
    return Grid(sheets[sheet])


def _cells(rows: Iterable[Sequence[Any]]) -> Rows:
    cells = (["" if cell is None else whole(cell) for cell in row] for row in rows)
    return _filled(dict(enumerate(cells, start=1)))


def _has_header(rows: Rows, names: Sequence[str]) -> bool:
    wanted = set(map(loose, names))
    return any(wanted <= set(map(loose, row)) for row in islice(rows.values(), TOP_ROWS))


def _parquet(path: Path) -> Grid:
    import duckdb

    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            database.execute("SET TimeZone = 'UTC'")
            pattern = glob.escape(str(path.resolve()))
            frame: pd.DataFrame = database.read_parquet(pattern, hive_partitioning=False).df()
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"This is not a readable Parquet file ({cause}).") from None
    rows = frame.astype(object).to_numpy().tolist()
    return Grid(dict(enumerate(rows, start=1)), list(frame.columns), typed=True)
