"""Frozen values that turn into JSON data and back.

Reading builds only the classes that derive from `Value` and checks every field against its
annotation, so a file can never run code. Class and field names are the file format.
"""

import dataclasses
import functools
import math
import sys
import types
import typing
from typing import Any, ClassVar, Literal, Self

import numpy as np

from limpet.errors import InputError


def live(default: Any = None) -> Any:
    """A field for what JSON cannot hold, such as a function. It is neither saved nor compared."""
    return dataclasses.field(default=default, compare=False, repr=False, metadata={"live": True})


class Value:
    """The base of every frozen dataclass that is saved, under its class name as `kind`."""

    kinds: ClassVar[dict[str, type["Value"]]] = {}

    def __init_subclass__(cls) -> None:
        taken = Value.kinds.get(cls.__name__, cls).__module__
        if taken.startswith("limpet.") and taken != cls.__module__:
            raise TypeError(
                f"Saved results already use the name {cls.__name__} for a class of {taken}. "
                "Give this class another name."
            )
        Value.kinds[cls.__name__] = cls

    def to_dict(self) -> dict[str, Any]:
        """This value as JSON data."""
        fields = {name: encode(getattr(self, name)) for name in saved_fields(type(self))}
        return {"kind": type(self).__name__, **fields}

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """The value that `to_dict` wrote."""
        name = data.get("kind") if isinstance(data, dict) else None
        kind = Value.kinds.get(name) if isinstance(name, str) else None
        if kind is None or not issubclass(kind, cls) or not dataclasses.is_dataclass(kind):
            raise InputError(f"expected a kind of {cls.__name__}, found {_brief(name or data)}")
        fields = {key: item for key, item in data.items() if key != "kind"}
        if absent := saved_fields(kind).keys() - fields.keys():
            raise InputError(f"{name} lacks {', '.join(sorted(absent))}")
        return kind.from_fields(fields)

    @classmethod
    def from_fields(cls, data: dict[str, Any]) -> Self:
        hints = saved_fields(cls)
        if unknown := data.keys() - hints.keys():
            raise InputError(f"{cls.__name__} has no field {_brief(unknown.pop())}")
        return cls(**{name: decode(item, hints[name], name) for name, item in data.items()})

    def detached(self) -> Self:
        """A copy without its live fields, fit to keep in a result."""
        if not dataclasses.is_dataclass(self):
            return self
        saved = {name: getattr(self, name) for name in saved_fields(type(self))}
        return type(self)(
            **{name: v.detached() if isinstance(v, Value) else v for name, v in saved.items()}
        )


def saved_fields(kind: type) -> dict[str, Any]:
    """The name and type of each field that is not live."""
    return _saved_fields(kind)


@functools.cache
def _saved_fields(kind: type) -> dict[str, Any]:
    if not dataclasses.is_dataclass(kind):
        return {}
    hints = typing.get_type_hints(kind)
    return {f.name: hints[f.name] for f in dataclasses.fields(kind) if not f.metadata.get("live")}


def encode(value: Any) -> Any:
    """`value` as JSON data. What JSON has no form for becomes its text."""
    if isinstance(value, np.generic | np.ndarray) and not isinstance(value, np.datetime64):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return {"kind": "float", "value": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Value):
        return value.to_dict()
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        return {"kind": "dict", "items": encode(list(value.items()))}
    return str(value)


def decode(data: Any, hint: Any, name: str) -> Any:
    """The value of type `hint` that `data` encodes. Lists come back as tuples."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        options = [option for option in arguments if option is not type(None)]
        if data is None and len(options) < len(arguments):
            return None
        hint = next((option for option in options if _fits(data, option)), options[0])
        return decode(data, hint, name)
    if isinstance(hint, type) and issubclass(hint, Value):
        return hint.from_dict(data)
    if not _fits(data, hint):
        raise InputError(f"{name} cannot be {_brief(data)}")
    match data:
        case list() | tuple():
            inner = arguments[0] if arguments else Any
            return tuple(decode(item, inner, name) for item in data)
        case {"kind": "float", "value": "inf" | "-inf" | "nan" as text}:
            return float(text)
        case {"kind": "dict", "items": list(items)}:
            return dict(decode(items, Any, name))
        case dict():
            raise InputError(f"{name} cannot be {_brief(data)}")
    return data


def _fits(data: Any, hint: Any) -> bool:
    origin = typing.get_origin(hint)
    if hint is Any:
        return True
    if origin is Literal:
        return data in typing.get_args(hint)
    if origin is tuple:
        return isinstance(data, list | tuple)
    if isinstance(data, dict):
        return hint is float and data.get("kind") == "float"
    if isinstance(data, bool):
        return hint is bool
    if hint is float and isinstance(data, int):
        return abs(data) <= sys.float_info.max
    return isinstance(data, hint)


def _brief(data: Any) -> str:
    text = repr(data)
    return text if len(text) <= 60 else f"{text[:57]}..."
