"""Reading what `save` wrote: one result as JSON, or a batch as JSON Lines."""

import json
from pathlib import Path
from typing import Any

from limpet.batches.result import Batch, Failure
from limpet.errors import InputError
from limpet.files import PathLike
from limpet.results import BATCH_SUFFIX, Cost, load_result, restore
from limpet.values import decode


def load(path: PathLike) -> Any:
    """Read a result, or from a `.jsonl` file a batch. Loading runs no code from the file."""
    if Path(path).suffix.lower() != BATCH_SUFFIX:
        return load_result(path)
    with open(path, "rb") as file:
        entries = [_entry(line, path, n) for n, line in enumerate(file) if line.strip()]
    results = [result for _, result in entries]
    cost = sum((result.cost for result in results), Cost())
    return Batch(results, cost, [row for row, _ in entries])


def _entry(line: bytes, path: PathLike, position: int) -> tuple[Any, Any]:
    source = f"{path}, line {position + 1},"
    try:
        entry = json.loads(line)
    except ValueError:
        entry = line  # `restore` says what is wrong with it
    match entry:
        case {"limpet_checkpoint": _}:
            raise InputError(
                f"{source} starts a checkpoint, which holds unfinished work. Run its batch again "
                "with this checkpoint, and save the result."
            )
        case {"row": row, "error": str(error)}:
            return decode(row, Any, "row"), Failure(error=error, cost=Cost())
        case {"row": row, "result": result}:
            return decode(row, Any, "row"), restore(result, source)
    return position, restore(entry, source)
