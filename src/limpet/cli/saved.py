"""Results as commands save them: one in a JSON file, or one on each line of a batch file."""

import json
from pathlib import Path
from typing import Any

from limpet.batches.result import Failure
from limpet.errors import InputError
from limpet.results import Result, load, restore


def batch_line(row: int, result: Result) -> str:
    """A row's number with its result, or with the error that it ended in."""
    entry = {"error": result.error} if isinstance(result, Failure) else {"result": result.to_dict()}
    return json.dumps({"row": row, **entry}, allow_nan=False) + "\n"


def read_results(path: Path) -> dict[str, Any]:
    """The results in a file, by where they stand in it. Rows that failed have none."""
    if path.suffix.lower() in (".csv", ".parquet"):
        raise InputError(f"{path} does not hold whole results. Save them as .json or .jsonl.")
    if path.suffix.lower() != ".jsonl":
        return {path.name: load(path)}
    with path.open("rb") as file:
        entries = (_entry(line, f"{path}, line {n},") for n, line in enumerate(file, start=1))
        return dict(filter(None, entries))


def _entry(line: bytes, source: str) -> tuple[str, Any] | None:
    try:
        entry = json.loads(line) if line.strip() else None
    except ValueError:
        entry = line  # `restore` says what is wrong with it
    match entry:
        case None | {"row": _, "error": _}:
            return None
        case {"row": row, "result": result}:
            return f"row {row}", restore(result, source)
    return source.rstrip(","), restore(entry, source)
