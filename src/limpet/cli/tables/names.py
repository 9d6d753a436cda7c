"""Matching a file's columns to a model's."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from limpet.errors import InputError


@dataclass(frozen=True)
class Features:
    """What a model is known to take.

    Attributes:
        names: Its columns, in order; empty if it does not name them.
        count: How many columns it takes, if known.
        categories: The values that it knows, by column. An empty list means any text, and
            None any value.
        underscored: Whether its library wrote "_" in place of spaces or marks in `names`.
    """

    names: Sequence[str] = ()
    count: int | None = None
    categories: Mapping[str, Any] = field(default_factory=dict)
    underscored: bool = False

    def spelling(self, name: str, in_file: str) -> str:
        """A column's name as the model was trained on it, so that rules suit the user's table.

        >>> Features(underscored=True).spelling("Net_income", "NET INCOME")
        'Net income'
        """
        if not self.underscored or len(name) != len(in_file) or loose(name) != loose(in_file):
            return name
        return "".join(theirs if ours == "_" else ours for ours, theirs in zip(name, in_file))


def fold(text: object) -> str:
    """Text without its case, padding and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def loose(name: object) -> str:
    """A name without its word separators too: LightGBM and ONNX rewrite those."""
    return re.sub(r"[ _.-]+", " ", fold(name)).strip()


def listing(values: Iterable[Any], most: int = 8) -> str:
    """A short list for a message.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    shown = [repr(value) for value in values]
    rest = len(shown) - most
    return ", ".join(shown[:most]) + (f" and {rest} more" if rest > 0 else "")


def locate(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The position in `names` of each wanted column. The closest spelling wins."""
    found: dict[int, int] = {}
    for spelling in (str, fold, loose):
        free: dict[str, list[int]] = {}
        for position in sorted(set(range(len(names))) - set(found.values())):
            free.setdefault(spelling(names[position]), []).append(position)
        for index, name in enumerate(wanted):
            positions = [] if index in found else free.pop(spelling(name), [])
            if len(positions) > 1:
                twins = listing(names[position] for position in positions)
                raise InputError(f"Several columns could be {name!r}: {twins}. Rename all but one.")
            if positions:
                found[index] = positions[0]
    if absent := [name for index, name in enumerate(wanted) if index not in found]:
        others = [name for position, name in enumerate(names) if position not in found.values()]
        raise InputError(_absence(absent, others))
    return [found[index] for index in range(len(wanted))]


def _absence(absent: list[str], others: list[str]) -> str:
    close = difflib.get_close_matches(absent[0], others, n=1)
    hint = f" Is {close[0]!r} meant?" if close else ""
    rest = f" The other columns are {listing(others)}." if others and not close else ""
    return (
        f"There is no column {listing(absent)}.{hint}{rest} "
        "Mend the header, or list the model's columns in its order with --columns."
    )


def match_columns(
    names: Sequence[str], features: Features, chosen: Sequence[str], notes: list[str]
) -> dict[str, int]:
    """The model's columns in its order, each with its position among the file's `names`.

    Columns go by name where the model has names. Otherwise they are the `chosen` ones, or all.
    """
    if features.names and set(map(loose, chosen)) in (set(), set(map(loose, features.names))):
        chosen = features.names
    positions = locate(chosen or names, names)
    count = len(features.names) or features.count
    if count not in (None, len(positions)):
        raise InputError(
            f"The model takes {count} columns, not {len(positions)}. "
            "List the ones that it takes, in its order, with --columns."
        )
    matched = dict(zip(features.names or [names[position] for position in positions], positions))
    if chosen is not features.names:
        _refuse_swaps(matched, names)
    if not chosen:
        notes.append(
            "The model does not name its columns, so it gets all of the file's, in their order: "
            f"{listing(names)}. Choose others with --columns."
        )
    if extra := [name for position, name in enumerate(names) if position not in positions]:
        notes.append(f"Left out columns that the model does not take: {listing(extra)}.")
    return matched


def _refuse_swaps(matched: dict[str, int], names: Sequence[str]) -> None:
    for name, position in matched.items():
        if names[position] != name and names[position] in matched:
            raise InputError(
                f"--columns has {names[position]!r} where the model takes {name!r}. "
                f"Its order is {listing(matched, most=len(matched))}."
            )
