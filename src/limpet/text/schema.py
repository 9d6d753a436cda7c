"""Conditions on text, and what a result remembers of its text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, ClassVar

import numpy as np

from limpet.errors import InputError
from limpet.schema import Condition, Record, Rule, Schema
from limpet.text.units import Kind, Span, has_units, locate, pattern_for

LONGEST_QUOTED = 160


@dataclass(frozen=True, kw_only=True)
class Word(Condition):
    """The text has this unit: a word, a sentence or a character."""

    position: int | None = None
    text: str


@dataclass(frozen=True)
class Tag(Condition):
    """The model gives this tag to the unit at `position`."""

    on_output: ClassVar[bool] = True
    position: int
    tag: str | int


@dataclass(frozen=True)
class TextSchema(Schema):
    noun: ClassVar[str] = "text"
    ordered: ClassVar[bool] = True
    split: Kind
    units: tuple[str, ...] = ()
    """The explained text's units. A rule that was checked on a corpus has no such text."""
    mask: str | None = None
    template: str | None = None

    def single(self, record: Record) -> Any:
        return record if self.units else None

    def describe(self, condition: Condition) -> str:
        if isinstance(condition, Tag):
            return f"position {condition.position} is tagged {condition.tag}"
        assert isinstance(condition, Word)
        place = f" (position {condition.position})" if self.units else ""
        return f"the text has “{condition.text}”{place}"

    def describe_among(self, condition: Condition, owner: int) -> str:
        return TextSchema(self.split).describe(condition)

    def quote(self, record: Record) -> str | None:
        return f"“{record}”" if len(record) <= LONGEST_QUOTED and "\n" not in record else None

    def applies(self, rule: Rule, xs: Any) -> np.ndarray:
        """Which texts have the rule's units, letter for letter and in the same order."""
        wanted = [word.text for word in in_order(rule)]
        pattern = pattern_for(self.split, wanted)
        spaced = self.split != "sentences" and not any(" " in word for word in wanted)

        def meets(text: str) -> bool:
            return all(map(text.__contains__, wanted)) and has_units(text, wanted, pattern, spaced)

        return np.array([meets(text) for text in as_texts(xs)], dtype=bool)

    def spans(self, record: Record) -> list[Span]:
        """The start and end of each of the explained text's units in `record`, which is that
        text. A condition's `position`, or a weight's, is an index into this list."""
        return locate(self.units, record)

    def terms(self, instance: Record, xs: Any) -> np.ndarray:
        """For each text, which of the explained text's units it has kept."""
        texts = as_texts(xs)
        pattern = pattern_for(self.split, sorted(set(self.units)))
        # A mask stands for one unit, however it would be split.
        mask = self.mask if self.mask and self.mask not in instance else None
        terms = np.zeros((len(texts), len(self.units)))
        for row, text in zip(terms, texts):
            pieces = text.split(mask) if mask else [text]
            units = [unit for piece in pieces for unit in (mask, *pattern.findall(piece))][1:]
            row[_shared(self.units, self.units if text == instance else units)] = 1
        return terms


def _shared(own: Sequence[str], other: Sequence[Any]) -> list[int]:
    """The positions in `own` that `other` has kept: in place, or else as a diff pairs them."""
    in_place = [i for i, unit in enumerate(own) if len(other) == len(own) and other[i] == unit]
    vocabulary = set(own)
    known = [unit for unit in other if unit in vocabulary]
    if len(in_place) == len(known):
        return in_place
    if (in_turn := find_in_order(known, own)) is not None and len(other) != len(own):
        return in_turn
    blocks = SequenceMatcher(None, own, other).get_matching_blocks()
    return max(in_place, [i for a, _, size in blocks for i in range(a, a + size)], key=len)


def in_order(rule: Iterable[Condition]) -> list[Word]:
    """A rule's words by position or, if some have none, as they were written."""
    words = []
    for condition in rule:
        if not isinstance(condition, Word):
            raise InputError(
                f"{condition.to_dict()} is not a condition on words, so a text alone cannot tell "
                'whether it holds. Write one like {"text": "not"}; a tag is checked around a '
                "text, with check(rule, x, target=At(position))."
            )
        words.append(condition)
    if any(word.position is None for word in words):
        return words
    return sorted(set(words), key=lambda word: (word.position, word.text))


def find_in_order(wanted: Sequence[str], units: Sequence[str]) -> list[int] | None:
    """The first positions at which `units` has all that is wanted, one after another."""
    found = [-1]
    try:
        for unit in wanted:
            found.append(units.index(unit, found[-1] + 1))
    except ValueError:
        return None
    return found[1:]


def as_texts(xs: Any) -> list[str]:
    """One text or a collection of them, as a list. A missing value is an empty text."""
    if isinstance(xs, str):
        return [xs]
    table = len(getattr(xs, "shape", ())) > 1
    if table or isinstance(xs, bytes | dict) or not isinstance(xs, Iterable):
        raise InputError(
            f"Expected a list of texts, not {'a table' if table else f'{xs!r:.60}'}. "
            'Give a list of str, or one column such as frame["review"].'
        )
    return [_as_text(x) for x in (xs.to_pylist() if hasattr(xs, "to_pylist") else xs)]


def _as_text(x: Any) -> str:
    if isinstance(x, str):
        return str(x)
    import pandas as pd

    if pd.isna(x) is True:
        return ""
    raise InputError(
        f"Expected texts, but found the {type(x).__name__} {x!r:.60}. Give each as str."
    )
