"""Numbers as people write them."""

import re
from collections.abc import Collection, Iterable
from typing import Any

SIGN = "[-+−]?"
SPACES = " \u00a0\u202f'’"  # all set thousands apart somewhere
CODE = re.compile(r"0\d+|\d{16,}")  # as a number it would lose its zeros, or its last digits
# An amount with its currency, unit or accountant's sign.
DRESSED = re.compile(r"[-+−(]?[$€£¥]? ?-?\d[\d., ]*(\)|-|\s?[%$€£¥]|\s[^\W\d]\S*)?")
AMOUNT = re.compile(r"\d[.,]\d|[%$€£¥]")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    integer = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}{SPACES}]\d{{3}})+"
    digits = rf"(?:{integer})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"{SIGN}(?:(?:{digits})(?:e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
PLAIN = {
    ".": str.maketrans("−", "-", "," + SPACES),
    ",": str.maketrans("−,", "-.", "." + SPACES),
}


def whole(cell: Any) -> Any:
    """12.0 as 12, since people write whole numbers either way."""
    exact = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if exact else cell


def is_number(word: str) -> bool:
    return any(pattern.fullmatch(word) for pattern in NUMBER.values())


def readings(words: Collection[str], marks: Iterable[str] = ".,") -> dict[str, list[float]]:
    """The words as numbers, under each decimal mark that suits them all.

    >>> readings(["1.234", "5"])
    {'.': [1.234, 5], ',': [1234, 5]}
    >>> readings(["1.234", "0,5"])
    {',': [1234, 0.5]}
    """
    return {
        mark: [whole(float(word.translate(PLAIN[mark]))) for word in words]
        for mark in marks
        if all(map(NUMBER[mark].fullmatch, words))
    }
