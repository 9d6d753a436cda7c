"""What a checkpoint's results rest on, in a form that is the same in every process."""

import dataclasses
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from importlib.metadata import version
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from limpet.batches.predictions import predict
from limpet.batches.tasks import Method
from limpet.crowd import Crowd
from limpet.values import encode

WITNESSES = 64
"""Inputs whose outputs stand for the model."""
DEEPEST = 8


def identity(method: Method, crowd: Crowd, purpose: Any) -> dict[str, str]:
    """A digest of each thing that must not change. The keys are worded for a message."""
    bench = method.bench
    options = {name: value for name, value in vars(method).items() if name != "bench"}
    return {
        "other inputs": _digest(crowd.fingerprints()),
        "an explainer with other data": _digest(_traits(bench.domain.identity())),
        "other settings": _digest(_traits([purpose, options, bench.scheduler.model.reading])),
        "another version of limpet": version("limpet"),
    }


def behaviour(method: Method, crowd: Crowd) -> dict[str, Any]:
    """The model's outputs for a few of the inputs. A model has no other stable fingerprint."""
    rows = np.unique(np.linspace(0, len(crowd) - 1, min(WITNESSES, len(crowd)), dtype=int))
    seen = predict(method, crowd, rows, "scores")
    outputs: Any = [] if seen.outputs is None else seen.outputs.raw
    return {str(row): encode(output) for row, output in zip(seen.rows, outputs)}


def same_output(a: Any, b: Any) -> bool:
    """Equal, but for what another machine or batch size does to single precision."""
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same_output, a, b))
    if isinstance(a, float) and isinstance(b, float):
        return abs(a - b) <= 1e-6 + 1e-4 * abs(b)
    return bool(a == b)


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(b"%d:" % len(part) + part)
    return digest.hexdigest()


def _traits(thing: Any, depth: int = DEEPEST) -> Iterator[bytes]:
    """Values, and the code of functions. Of any other object, only its type and parameters."""
    if isinstance(thing, np.ndarray) and thing.dtype != object:
        yield f"{thing.dtype}{thing.shape}".encode()
        yield hashlib.sha256(np.ascontiguousarray(thing).reshape(-1).view(np.uint8).data).digest()
    elif thing is None or isinstance(thing, str | bytes | int | float | np.generic):
        yield ascii(encode(thing)).encode()
    else:
        yield type(thing).__name__.encode()
        for part in _parts(thing) if depth else ():
            yield from _traits(part, depth - 1)


def _parts(thing: Any) -> Iterable[Any]:
    match thing:
        case Mapping():
            return thing.items()
        case set() | frozenset():
            return sorted(map(repr, thing))
        case list() | tuple() | np.ndarray() | Iterator():
            return thing
        case FunctionType():
            # Lists and the like in a closure are more often logs or caches than settings.
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            named = [thing.__globals__.get(name) for name in thing.__code__.co_names]
            constants = [v for v in (*cells, *named) if isinstance(v, str | int | float | tuple)]
            return thing.__code__, thing.__defaults__, constants
        case CodeType():
            return thing.co_code, thing.co_consts, thing.co_names
        case MethodType():
            return thing.__name__, thing.__self__
        case partial():
            return thing.func, thing.args, thing.keywords
        case type():
            return [thing.__qualname__]
        case _ if dataclasses.is_dataclass(thing):
            return [getattr(thing, field.name) for field in dataclasses.fields(thing)]
    return [thing.get_params(deep=False)] if hasattr(thing, "get_params") else []
