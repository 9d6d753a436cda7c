"""Time a contender, and count what it sends to the model."""

from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any, TypedDict


class Explanation(TypedDict):
    row: int
    answer: Any  # plain data, for the audit
    figures: dict[str, float]


class Run(TypedDict):
    """One contender on one task."""

    figures: dict[str, float]  # of the run as a whole
    explanations: list[Explanation]


class Counted:
    """A model's function that counts its calls and rows."""

    def __init__(self, predict: Callable) -> None:
        self._predict = predict
        self.calls = self.rows = 0

    def __call__(self, batch: Any) -> Any:
        self.calls += 1
        self.rows += len(batch)
        return self._predict(batch)


def timed(function: Callable, *args: Any, **kwargs: Any) -> tuple[Any, float]:
    """A function's result, and the milliseconds that it took."""
    start = perf_counter()
    result = function(*args, **kwargs)
    return result, 1000 * (perf_counter() - start)


def measure(build: Callable, predict: Callable, inputs: Iterable) -> Run:
    """Explain each input in turn.

    `build(model)` is the set-up. It returns `explain(x)`, which is timed, and `read(x, result)`,
    which is not: that turns a result into plain data. Work that a contender puts off until its
    first explanation is timed with that explanation.
    """
    model = Counted(predict)
    (explain, read), set_up = timed(build, model)
    explanations: list[Explanation] = []
    for row, x in enumerate(inputs):
        model.calls = model.rows = 0
        result, ms = timed(explain, x)
        figures = {"ms": ms, "Calls": model.calls, "Rows": model.rows}
        explanations.append({"row": row, "answer": read(x, result), "figures": figures})
    return {"figures": {"Set-up ms": set_up}, "explanations": explanations}
