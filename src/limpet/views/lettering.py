"""Users' text, made fit to stand in a page or a plot."""

import textwrap

import regex
from markupsafe import Markup, escape

from limpet.results import printable

LONGEST = 1000
_LETTER = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}]"
RIGHT_TO_LEFT = regex.compile(rf"{_LETTER}(?:[ _\-\p{{M}}\u200c\u200d]*{_LETTER})*\p{{M}}*")
"""Left alone in an English sentence, such a run pulls the numbers and signs beside it into its
own direction, and "20 < x ≤ 30" or "a → b" then says something else."""


def verbatim(text: object) -> Markup:
    """Text with its own lines and direction, for a page."""
    parts = regex.split(r"(\r?\n|\t)", str(text))
    parts[::2] = map(printable, parts[::2])
    return escape("".join(parts))


def phrase(text: object) -> Markup:
    """Text that reads from left to right whatever names and values it quotes, for a page."""
    if isinstance(text, Markup):
        return text
    return Markup(RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", str(escape(printable(clipped(text))))))


def direction(text: object) -> str:
    """That of most of the letters. A browser would go by the first, which may be a mask.

    >>> direction("UNK היה מצוין"), direction("fine")
    ('rtl', 'ltr')
    """
    start = str(text)[:LONGEST]
    leftward, rightward = (len(regex.findall(p, start)) for p in (_LETTER, r"\p{Bidi_Class=L}"))
    return "rtl" if leftward > rightward else "ltr"


def clipped(text: object, most: int = LONGEST) -> str:
    """The start of a long text, and how much is missing.

    >>> clipped("x" * 2000, 3)
    'xxx… (1,997 more characters)'
    """
    whole = str(text)
    if len(whole) <= most + 30:
        return whole
    return f"{whole[:most]}… ({len(whole) - most:,} more characters)"


def label(text: object, width: int = 36, lines: int = 2) -> str:
    """Text for matplotlib, on a few short lines. Draw it with `parse_math=False`."""
    wrapped = textwrap.wrap(printable(clipped(text)), width)
    shown = "\n".join(wrapped[:lines]) + "…" * (len(wrapped) > lines)
    if not RIGHT_TO_LEFT.search(shown):
        return shown
    return RIGHT_TO_LEFT.sub("\u200e\\g<0>\u200e", shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
