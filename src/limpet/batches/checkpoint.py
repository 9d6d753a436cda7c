"""A JSON Lines file of finished work: a header, then one line for each result."""

import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from limpet.batches.identity import same_output
from limpet.errors import InputError
from limpet.files import PathLike, write_whole
from limpet.results import Result, restore

MARK = "limpet_checkpoint"
LONGEST_HEADER = 2**26
FRESH_START = "To start again, delete that file or write to another."


class Checkpoint:
    """Opening it checks that it belongs to this batch, and reads what was finished.

    `behaviour` asks the model about a few inputs.
    """

    def __init__(
        self, path: PathLike, identity: dict[str, str], behaviour: Callable[[], dict[str, Any]]
    ) -> None:
        self.path = Path(path)
        self.results: dict[str, Result] = {}
        self._unwritten: list[tuple[str, Result]] = []
        self._warned = False
        if self.path.is_dir():
            raise InputError(f"The checkpoint {path} is a folder. Give the path of a file.")
        if self.path.exists() and self.path.stat().st_size:
            self._resume(identity, behaviour)
        else:
            self._begin(identity, behaviour)

    def add(self, key: str, result: Result) -> None:
        """A disk that is full stops nothing: the line is written once there is room again."""
        self._unwritten.append((key, result))
        try:
            while self._unwritten:
                self._append(*self._unwritten[-1])
                self._unwritten.pop()
        except OSError as error:
            if not self._warned:
                warnings.warn(
                    f"Cannot write to the checkpoint {self.path}: {error}. The batch goes on, and "
                    "catches up if that is put right; until then a crash would lose new results.",
                    stacklevel=2,
                )
            self._warned = True

    def _append(self, key: str, result: Result) -> None:
        line = json.dumps({"task": key, "result": result.to_dict()}, allow_nan=False) + "\n"
        with self.path.open("r+b") as file:
            file.truncate(self._end)  # drops a line that a kill or a full disk cut short
            file.seek(self._end)
            file.write(line.encode())
        self._end += len(line)

    def _begin(self, identity: dict[str, str], behaviour: Callable[[], dict[str, Any]]) -> None:
        with write_whole(self.path) as draft:
            first, second = behaviour(), behaviour()
            # A model that does not even agree with itself cannot be told from another.
            model = first if same_output([*first.values()], [*second.values()]) else {}
            header = json.dumps({MARK: 1, "identity": identity, "model": model}) + "\n"
            self._end = draft.write_bytes(header.encode())

    def _resume(self, identity: dict[str, str], behaviour: Callable[[], dict[str, Any]]) -> None:
        with self.path.open("rb") as file:
            line = file.readline(LONGEST_HEADER)
            self._check(line, identity, behaviour)
            self._end, last = len(line), None
            for line in file:
                if line.endswith(b"\n"):
                    self._end += len(line)
                    with suppress(ValueError, LookupError, TypeError):  # damaged: it is done again
                        entry = json.loads(line)
                        result = restore(entry["result"], "The line")
                        if last is not None and last.schema == result.schema:  # saves memory
                            result = replace(result, schema=last.schema)
                        self.results[entry["task"]] = last = result

    def _check(
        self, line: bytes, identity: dict[str, str], behaviour: Callable[[], dict[str, Any]]
    ) -> None:
        header = None
        with suppress(ValueError):
            header = json.loads(line) if line.endswith(b"\n") else None
        match header:
            case {"limpet_checkpoint": 1, "identity": dict(saved), "model": dict(model)}:
                others = [name for name in identity if saved.get(name) != identity[name]]
            case _:
                raise InputError(f"{self.path} is not a limpet checkpoint. {FRESH_START}")
        if not others and model:
            now = behaviour()
            if not all(same_output(now[row], model[row]) for row in now.keys() & model.keys()):
                others = ["a model that gave other outputs"]
        if others:
            raise InputError(
                f"The checkpoint {self.path} was made with {' and '.join(others)}. {FRESH_START}"
            )
