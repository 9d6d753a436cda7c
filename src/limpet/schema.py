"""What a result remembers of its domain, so that it works without the explainer."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from limpet.errors import InputError
from limpet.rounding import show_number
from limpet.values import Value, encode, saved_fields

Record = Any
"""One input as JSON data: a tuple of cells, a text, an encoded image."""


class Condition(Value):
    """One part of a rule. In JSON it has no `kind`: its keys tell which class it is."""

    on_output: ClassVar[bool] = False
    """Whether only the model's output tells if it is met, as for a neighbour's tag."""

    def to_dict(self) -> dict[str, Any]:
        return {key: item for key, item in super().to_dict().items() if key != "kind"}

    @classmethod
    def written(cls, data: Any) -> Self:
        """A hand-written condition, whose values may be NumPy numbers, dates or a set."""
        if isinstance(data, dict):
            data = {k: encode(list(v) if isinstance(v, set) else v) for k, v in data.items()}
        return cls.from_dict(data)

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        if isinstance(data, dict):
            for kind in Value.kinds.values():
                if issubclass(kind, cls) and _takes(kind, set(data)):
                    return kind.from_fields(data)
        raise InputError(
            f"{data!r:.200} is not a condition. Write one like "
            '{"feature": "age", "low": 28, "high": None}, {"feature": "job", "values": ["nurse"]}, '
            '{"text": "not"} or {"segment": 7}.'
        )


def _takes(kind: type, keys: set[str]) -> bool:
    children: list[type] = kind.__subclasses__()
    is_base = any(child.__module__ == kind.__module__ for child in children)
    if is_base or not dataclasses.is_dataclass(kind):
        return False
    needed = {f.name for f in dataclasses.fields(kind) if f.default is dataclasses.MISSING}
    return needed <= keys <= saved_fields(kind).keys()


Rule = tuple[Condition, ...]
"""Conditions that must all hold, in the input's order."""


class Schema(Value):
    """How to read, rebuild and describe the inputs of one domain."""

    noun: ClassVar[str] = "input"
    ordered: ClassVar[bool] = False
    """Whether an input must meet a rule's conditions in their order."""

    def inputs(self, records: Sequence[Record]) -> Any:
        """Records as a batch in the user's own type."""
        return list(records)

    def single(self, record: Record) -> Any:
        """A record as the `x` of a method, or None where the record is not the whole input."""
        return self.inputs([record])[0]

    def describe(self, condition: Condition) -> str:
        return str(condition)

    def describe_among(self, condition: Condition, owner: int) -> str:
        """A condition in a summary of many inputs, of which it was found for number `owner`."""
        return self.describe(condition)

    def quote(self, record: Record) -> str | None:
        """An input in one line, if it can be read so."""
        return None

    def applies(self, rule: Rule, xs: Any) -> np.ndarray:
        """Which of the user's inputs meet the rule."""
        raise InputError(f"A rule on one {self.noun} cannot be applied to others.")

    def to_sql(self, rule: Rule) -> str:
        raise InputError("Only rules on tables have a form in SQL. Use applies() or to_dict().")

    def terms(self, instance: Record, xs: Any) -> np.ndarray:
        """The user's inputs in the terms of a surrogate of `instance`, one column each."""
        raise InputError(f"A surrogate of one {self.noun} cannot predict for others.")

    def caption(self, instance: Record, term: int, name: Any) -> str:
        """One term of a surrogate, as the instance has it: "age = 31", "segment 7"."""
        return str(name)

    def term_unit(self, term: int) -> str:
        """What a term's slope is per."""
        return "unit"

    def show_term(self, term: int, value: float) -> str:
        """A value of a term that is not binary."""
        return show_number(value)


class Settings(Value):
    """A generator as a result keeps it: its settings, without anything it has learned."""
