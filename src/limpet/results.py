"""What all results share: equality, saving, loading and display."""

import inspect
import json
import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import regex

from limpet.errors import InputError
from limpet.files import PathLike, write_whole
from limpet.values import Value

FORMAT = 1
BATCH_SUFFIX = ".jsonl"


@dataclass(frozen=True)
class Cost(Value):
    """What the model was sent. A call shared by several explanations counts for each."""

    rows: int = 0
    calls: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.rows + other.rows, self.calls + other.calls)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Value):
    """A frozen explanation that holds no model."""

    cost: Cost
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data, with its format version."""
        return {"format": FORMAT, **super().to_dict()}

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """The result that `to_dict` wrote."""
        version = data.get("format") if isinstance(data, dict) else None
        if type(version) is not int or version < 1:
            raise InputError("it has no format version")
        if version > FORMAT:
            raise InputError(
                f"it has format {version}, and this limpet reads up to {FORMAT}. Upgrade limpet"
            )
        return super().from_dict({key: item for key, item in data.items() if key != "format"})

    def save(self, path: PathLike) -> None:
        """Write the result as JSON, whole or not at all. `limpet.load` reads it back."""
        if Path(path).suffix.lower() in (BATCH_SUFFIX, ".html", ".htm"):
            raise InputError(
                f"save() writes one result as JSON, so end the name with .json. {BATCH_SUFFIX} is "
                "for batches, and limpet.report(result, path) writes a page."
            )
        with write_whole(path) as draft:
            draft.write_text(json.dumps(self.to_dict(), allow_nan=False) + "\n", encoding="utf-8")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and _alike(self.to_dict(), other.to_dict())

    def __hash__(self) -> int:
        return hash((type(self), self.notes))

    def lines(self) -> list[str]:
        """The result in plain words, less its notes."""
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n".join(map(printable, [*self.lines(), *self.notes]))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from limpet.views.html import as_html

        return as_html(self)

    def plot(self, ax: Any = None) -> Any:
        """Draw the result with matplotlib, on `ax` if given, and return the axes."""
        from limpet.views.plots import plot

        return plot(self, ax)


def printable(text: str) -> str:
    """`text` with the characters that would steer a terminal written out as escapes."""
    return regex.sub(r"[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]", lambda m: ascii(m[0])[1:-1], text)


def _alike(a: Any, b: Any) -> bool:
    """Equal but for cost, and for the last bits of a float, which vary with a batch's size."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_alike(a[key], b[key]) for key in a if key != "cost")
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_alike, a, b))
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-13)
    return bool(a == b)


def restore(data: Any, source: str, *, thorough: bool = False) -> Any:
    """The result in JSON data (or its text) from `source`, or an error that says what is wrong.
    It is `thorough` to rebuild its inputs too, which is slow for thousands of results."""
    try:
        result = Result.from_dict(json.loads(data) if isinstance(data, bytes | str) else data)
        str(result)
        if thorough:
            _rehearse(result)
    except Exception as error:
        reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(
            f"{source} is not a limpet result that can be read: {printable(reason.rstrip('.'))}. "
            "If it was damaged or edited, save it again from the explanation."
        ) from error
    return result


def _rehearse(result: Any) -> None:
    """Fields of the right types can still contradict one another. Use them all once, so that
    damage shows on loading and not later."""
    for each in getattr(result, "picked", ()):
        str(each)
        _rehearse(each)
    # A result may rightly refuse, as a rule on text does SQL, or need a library that is absent.
    refusals = InputError, ImportError
    for name, _ in inspect.getmembers(type(result), lambda member: isinstance(member, property)):
        with suppress(*refusals):
            getattr(result, name)
    if getattr(result, "instance", None) is None:
        return
    with suppress(ImportError):
        own = result.schema.inputs([result.instance])
        for name, arguments in (("applies", [own]), ("predict", [own]), ("to_sql", [])):
            with suppress(*refusals):
                if hasattr(result, name):
                    getattr(result, name)(*arguments)


def load_result(path: PathLike) -> Any:
    return restore(Path(path).read_bytes(), str(path), thorough=True)
