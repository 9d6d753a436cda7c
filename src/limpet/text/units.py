"""Splitting a text into units, so that the units and the gaps between them rebuild it exactly."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, Literal, cast

import regex

from limpet.errors import InputError
from limpet.model.adapters import is_instance

Kind = Literal["words", "sentences", "characters", "custom"]
Span = tuple[int, int]

# Scripts written without spaces have no word ends to look for: each character is a unit.
LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
WORD = (
    rf"(?:{LETTER}\p{{M}}*)+(?:(?:['’-]|(?<=\d)[.,:](?=\d))(?:{LETTER}\p{{M}}*)+)*"
    r"|(?:[\p{Katakana}ー]\p{M}*)+|\.{2,}|-{2,}|(?=\S)\X"
)
_CLOSING = r"""["'\p{Pe}\p{Pf}]*"""
_SENTENCE_END = (
    rf"(?<!\b(?:\p{{L}}|(?i:mrs?|ms|dr|prof|st|vs)))\.{_CLOSING}(?=\s)"
    rf"|[[\p{{Sentence_Terminal}}…]--.]{_CLOSING}(?=\s)|[。！？]+{_CLOSING}"
)
PATTERNS = {
    "words": regex.compile(WORD, regex.V1),
    "sentences": regex.compile(rf"(?=\S).*?(?:{_SENTENCE_END}|\S(?=[^\S\n]*(?:\n|\Z)))", regex.V1),
    "characters": regex.compile(r"(?=\S)\X"),
}
is_letter = regex.compile(LETTER, regex.V1).match
has_letter = regex.compile(r"\w").search
"""In any script, where `is_letter` is only for the spaced ones."""


@dataclass(frozen=True)
class Text:
    """One text and its units. `gaps[i]` comes before `units[i]`, and the last gap ends the text."""

    whole: str
    units: tuple[str, ...]
    gaps: tuple[str, ...]
    kind: Kind


class Splitter:
    """The `units` argument of an explainer."""

    def __init__(self, units: str | Callable[[str], Iterable[Any]]) -> None:
        if not callable(units) and units not in list(PATTERNS):
            raise InputError(
                f'units cannot be {units!r}. Choose "words", "sentences" or "characters", or give '
                "a function from a text to the list of its pieces, such as str.split."
            )
        owner = getattr(units, "__self__", units)
        if is_instance(owner, "transformers", "PreTrainedTokenizerBase"):
            raise InputError(
                "units cannot be a transformers tokenizer, whose subwords are not pieces of the "
                "text. Leave out units: the model gets whole texts, and tokenizes them itself."
            )
        self._units: Any = units
        self.kind = cast(Kind, "custom" if callable(units) else units)

    def spans(self, text: str, most: int | None = None) -> list[Span]:
        if self.kind != "custom":
            return [match.span() for match in islice(PATTERNS[self.kind].finditer(text), most)]
        pieces = self._units(text)
        if isinstance(pieces, str) or not isinstance(pieces, Iterable):
            raise InputError(
                f"The units function returned {pieces!r:.60}. It must return a list of pieces."
            )
        return locate(islice(filter(str.strip, map(str, pieces)), most), text)

    def read(self, text: str, most: int | None = None) -> Text:
        """The text, with no more than its first `most` units."""
        spans = self.spans(text, most)
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        pieces = [text[start:end] for start, end in pairwise(edges)]
        return Text(text, tuple(pieces[1::2]), tuple(pieces[::2]), self.kind)


def locate(pieces: Iterable[str], text: str) -> list[Span]:
    """Where each piece lies in the text, in order."""
    spans, end = [], 0
    for piece in pieces:
        if (start := text.find(piece, end)) < 0:
            raise InputError(
                f"The units function gave {piece!r:.60}, which is not in the text at or after "
                f"character {end}. It must return pieces of the text as they are, in order: no "
                "lower-casing, stemming or subword marks."
            )
        spans.append((start, end := start + len(piece)))
    return spans


def pattern_for(kind: Kind, known: Sequence[str]) -> "regex.Pattern[str]":
    """Finds units in any text. A result cannot hold the user's function, so in its place this
    looks for the `known` units, where no letter runs on from them, and reads the rest as words."""
    if kind != "custom":
        return PATTERNS[kind]
    edge = rf"(?:(?<!{LETTER})|(?!{LETTER}))"
    return regex.compile(rf"\L<known>{edge}|{WORD}", regex.V1, known=known)


def has_units(
    text: str, wanted: Sequence[str], pattern: "regex.Pattern[str]", spaced: bool
) -> bool:
    """Whether `pattern` finds the wanted units, one after another. If a space always ends a unit
    (`spaced`), only the stretches that hold their letters are split, which is far quicker."""
    end = 0
    for unit in wanted:
        found = None
        while found is None or found[0] != unit:
            if (start := text.find(unit, end)) < 0:
                return False
            end = max(end, text.rfind(" ", end, start) + 1) if spaced else end
            if (found := pattern.search(text, end)) is None:
                return False
            end = found.end()
    return True
