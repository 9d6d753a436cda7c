"""What the model says of the inputs themselves."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from limpet.anchors.result import Anchor
from limpet.batches.tasks import Method, source_of
from limpet.crowd import Crowd
from limpet.model.outputs import Outputs, concatenate
from limpet.model.parts import Function, Part
from limpet.model.requests import Allowance, Asking, Need
from limpet.model.scheduler import Job
from limpet.model.targets import Between, Target


@dataclass(frozen=True)
class Predictions:
    rows: np.ndarray
    """The inputs that the model answered for, in order."""
    outputs: Outputs | None

    def of(self, rows: np.ndarray) -> Outputs:
        assert self.outputs is not None
        return self.outputs[self.rows.searchsorted(rows)]

    def agree(self, anchor: Anchor, asked: Target, rows: np.ndarray) -> np.ndarray:
        """For each row, whether the model does what the rule concludes."""
        target = anchor.target
        if isinstance(target, Function) and isinstance(asked, Function):
            target = replace(target, function=asked.function)
        if len(rows):
            with suppress(Exception):  # the user's function; a row's own search reports the error
                return target.holds(self.of(rows))
        return np.zeros(len(rows), dtype=bool)

    def alike(self, anchor: Anchor, asked: Target, owner: int, rows: np.ndarray) -> np.ndarray:
        """Those rows for which the target `asked` becomes the very target of `owner`'s anchor."""
        rows = rows[self.agree(anchor, asked, rows)]
        if (
            len(rows) and _is_range(anchor.target) and not _is_range(asked)
        ):  # a range around x's own
            raw = self.of(np.append(rows, owner)).raw
            return rows[[np.array_equal(output, raw[-1]) for output in raw[:-1]]]
        return rows


def _is_range(target: Target) -> bool:
    return _is_range(target.target) if isinstance(target, Part) else isinstance(target, Between)


def predict(
    method: Method,
    crowd: Crowd,
    rows: np.ndarray,
    need: Need = "decisions",
    on_rows: Callable[[int], None] | None = None,
) -> Predictions:
    """A block that fails is halved, until only the rows at fault are left out."""

    def start(block: np.ndarray, allowance: Allowance) -> Asking[Outputs]:
        (outputs,) = yield [replace(crowd.request(block, partial(source_of, method)), need=need)]
        return outputs

    blocks, answered = crowd.blocks(rows), []
    while blocks:
        jobs = (Job(partial(start, block), 2 * len(block)) for block in blocks)
        halves = []
        for position, outcome in method.bench.scheduler.run(jobs, on_rows):
            if isinstance(outcome, Outputs):
                answered.append((blocks[position], outcome))
            elif len(blocks[position]) > 1:
                halves += np.array_split(blocks[position], 2)
        blocks = halves
    if not answered:
        return Predictions(rows[:0], None)
    found, parts = zip(*sorted(answered, key=lambda pair: pair[0][0]))
    fields = [
        name for name in ("raw", "decisions", "scores") if getattr(parts[0], name) is not None
    ]
    joined = {name: concatenate([getattr(part, name) for part in parts]) for name in fields}
    return Predictions(np.concatenate(found), replace(parts[0], **joined))
