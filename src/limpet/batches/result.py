"""The results of a batch, one for each input."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, overload

import pandas as pd

from limpet.anchors.result import Anchor
from limpet.anchors.wording import rule_text
from limpet.errors import InputError
from limpet.files import PathLike, write_whole
from limpet.results import BATCH_SUFFIX, Cost, Result
from limpet.surrogates.result import Surrogate
from limpet.values import encode, live

R = TypeVar("R", bound=Result)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Failure(Result):
    """Stands in the place of an explanation that could not be made."""

    status: ClassVar[str] = "failed"
    certified: ClassVar[bool] = False
    reused: ClassVar[bool] = False

    error: str
    """The exception's type, message and notes."""
    exception: BaseException | None = live()
    """The exception itself, unless it was raised in another process."""

    @classmethod
    def of(cls, exception: BaseException) -> Self:
        lines = [f"{type(exception).__name__}: {exception}", *getattr(exception, "__notes__", ())]
        return cls(error="\n".join(lines), exception=exception, cost=Cost())

    def lines(self) -> list[str]:
        return f"FAILED: {self.error}".splitlines()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "exception": None}  # many exceptions do not survive pickling


class Batch(Sequence[R | Failure]):
    """One result for each input, in order."""

    def __init__(self, results: Sequence[R | Failure], cost: Cost, index: Any = None) -> None:
        self._results = list(results)
        self.rows = range(len(results)) if index is None else index
        """What each input is called: the inputs' own index if they had one, or else positions."""
        self.cost = cost
        """Of all the explanations, and of certifying shared rules again."""

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, position: int) -> R | Failure: ...
    @overload
    def __getitem__(self, position: slice) -> list[R | Failure]: ...
    def __getitem__(self, position: Any) -> Any:
        return self._results[position]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._results == list(other)

    @property
    def failures(self) -> dict[int, Failure]:
        """The inputs that could not be explained, by position."""
        return {row: result for row, result in enumerate(self) if isinstance(result, Failure)}

    def to_frame(self) -> pd.DataFrame:
        """One line for each input, under `rows` as the index."""
        rules: dict[int, str] = {}  # reused anchors share their steps

        def line(result: Any) -> dict[str, Any]:
            if isinstance(result, Anchor):
                if id(result.steps) not in rules:
                    rules[id(result.steps)] = rule_text(result)
                return _anchor_line(result, rules[id(result.steps)])
            return _surrogate_line(result, wide) if isinstance(result, Surrogate) else {}

        terms = {result.names for result in self if isinstance(result, Surrogate)}
        wide = len(terms) == 1
        frame = pd.DataFrame(list(map(line, self)), index=self.rows)
        frame.insert(0, "status", list(map(_status, self)))
        return frame.assign(error=[getattr(result, "error", None) for result in self])

    def save(self, path: PathLike) -> None:
        """Write one line of JSON for each input, whole or not at all. `limpet.load` reads it."""
        if Path(path).suffix.lower() != BATCH_SUFFIX:
            raise InputError(f"A batch is saved as JSON Lines. End the name with {BATCH_SUFFIX}.")
        with write_whole(path) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(map(_saved_line, self.rows, self))

    def __repr__(self) -> str:
        counts = Counter(map(_status, self))
        counts["reused"] = sum(getattr(result, "reused", False) for result in self)
        parts = [f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count]
        return f"{len(self):,} explanation{'s' * (len(self) != 1)}: {', '.join(parts) or 'none'}"

    # A batch is shown as any result is.
    _repr_html_, plot = Result._repr_html_, Result.plot


def _saved_line(row: Any, result: Result) -> str:
    entry = {"error": result.error} if isinstance(result, Failure) else {"result": result.to_dict()}
    return json.dumps({"row": encode(row), **entry}, allow_nan=False) + "\n"


def _status(result: Any) -> str:
    if isinstance(result, Surrogate):
        return "converged" if result.converged else "not_converged"
    return str(result.status)


def _anchor_line(anchor: Anchor, rule: str) -> dict[str, Any]:
    figures = ("precision", "precision_low", "coverage", "data_precision", "reused")
    return {
        "prediction": anchor.prediction,
        "rule": rule,
        "conclusion": anchor.target.describe(),
        "conditions": len(anchor.conditions),
        **{name: getattr(anchor, name) for name in figures},
    }


def _surrogate_line(surrogate: Surrogate, wide: bool) -> dict[str, Any]:
    """Weights get a column each if every surrogate has the same terms."""
    weights = dict(zip(surrogate.names, surrogate.fit.weights))
    return {
        **{name: getattr(surrogate, name) for name in ("label", "prediction", "local_value")},
        **{name: getattr(surrogate.fidelity, name) for name in ("r2", "rmse", "gap")},
        **({f"weight_{name}": w for name, w in weights.items()} if wide else {"weights": weights}),
    }
