"""Reading a table as people save it: file → grid → named cells → the model's columns → values."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from limpet.cli.tables.formats import read_grid
from limpet.cli.tables.layout import find_table
from limpet.cli.tables.names import Features, locate, match_columns
from limpet.cli.tables.options import ReadOptions
from limpet.cli.tables.values import Interpreter
from limpet.errors import InputError
from limpet.files import PathLike

__all__ = ["Features", "ReadOptions", "Table", "read_table"]


@dataclass(frozen=True)
class Table:
    """A file's data, indexed from 0, and what the user should be told about its reading."""

    frame: pd.DataFrame
    notes: list[str]


def read_table(
    path: PathLike, options: ReadOptions | None = None, features: Features | None = None
) -> Table:
    """Read CSV, TSV, Excel, Parquet or JSON Lines.

    With a model's `features`, the frame has just its columns, in its order and spelling. The
    others are never interpreted, so nothing in them is refused.
    """
    try:
        return _read(Path(path), options or ReadOptions(), features)
    except (InputError, OSError, EOFError) as error:
        raise InputError(f"{path}: {error}") from None


def _read(path: Path, options: ReadOptions, features: Features | None) -> Table:
    notes: list[str] = []
    expected = options.columns or (features or Features()).names
    grid = read_grid(path, options, expected)
    cells = find_table(grid, options, expected, notes)
    names = list(cells.columns)
    features = features or Features(options.columns or names)
    texts = locate(options.text_columns, names)
    interpreter = Interpreter(cells, grid, options, notes)
    columns = {
        features.spelling(name, names[position]): interpreter.read(
            position, features.categories.get(name), position in texts
        )
        for name, position in match_columns(names, features, options.columns, notes).items()
    }
    return Table(pd.DataFrame(columns).reset_index(drop=True), notes)
