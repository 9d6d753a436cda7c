"""Fixing a target for one instance."""

from collections.abc import Callable

from limpet.errors import InputError
from limpet.model.outputs import Outputs
from limpet.model.requests import Asking, Exhausted, Request
from limpet.model.targets import Target


def bind(target: Target, own: Outputs, typical: Callable[[], Request]) -> Asking[Target]:
    """`target` in its final form. The model is asked about typical inputs only if need be."""
    if not target.needs_typical(own):
        return target.bind(own)
    try:
        (outputs,) = yield [typical()]
    except Exhausted:
        raise InputError(
            "The budget or the time ran out before the spread of the model's outputs was known. "
            "Raise it, or state the range yourself: limpet.targets.Within(tolerance)."
        ) from None
    return target.bind(own, outputs)
