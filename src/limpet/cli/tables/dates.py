"""Dates as people write them."""

import re
from collections.abc import Sequence

import pandas as pd

from limpet.errors import InputError

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
TIME = r"(?:(?:,? |T)\d\d?:\d\d[\d:.]*(?: ?[ap]m)?(?P<zone> ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?"
YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
SHORT_YEAR = rf"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d|\d\d?-{MONTH}-\d\d"
DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|{YEAR_LAST}|\d\d?[ -]{MONTH}[ -]\d{{4}}"
    rf"|{MONTH} \d\d?,? \d{{4}}|(?P<short>{SHORT_YEAR})){TIME}",
    re.IGNORECASE,
)
ORDERS = {"%d/%m/%Y": r"\3-\2-\1", "%m/%d/%Y": r"\3-\1-\2"}


class DateError(InputError):
    """One word keeps a column from being read as dates."""

    def __init__(self, word: str, cause: str) -> None:
        super().__init__(cause)
        self.word = word


def read_dates(words: Sequence[str], date_format: str | None) -> list[pd.Timestamp] | None:
    """The words as dates, or None if most of them are something else."""
    if date_format and not (dates := _formatted(words, date_format)).hasnans:
        return list(dates)
    matches = [match for word in words if (match := DATE.fullmatch(word))]
    if 2 * len(matches) <= len(words):
        return None
    zoned = bool(matches[0]["zone"])
    for word in words:
        if not (match := DATE.fullmatch(word)):
            raise DateError(word, "is not a date, as the others are. Mend it")
        if match["short"]:
            raise DateError(word, "has a short year. Give a --date-format, such as %d/%m/%y")
        if bool(match["zone"]) != zoned:
            raise DateError(word, "mixes times with and without a time zone. Mend it")
    return list(_in_one_order(words, date_format, zoned))


def _formatted(words: Sequence[str], date_format: str) -> pd.DatetimeIndex:
    try:
        return pd.to_datetime(words, format=date_format, errors="coerce", utc="%z" in date_format)
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {date_format} is not valid: {error}") from None


def _in_one_order(words: Sequence[str], date_format: str | None, zoned: bool) -> pd.DatetimeIndex:
    """Day first or month first: whichever was given, or alone suits every date."""
    orders = list(ORDERS)
    if date_format and "%d" in date_format and "%m" in date_format:
        orders = orders[:1] if date_format.index("%d") < date_format.index("%m") else orders[1:]
    tried = [
        pd.to_datetime(
            [re.sub(YEAR_LAST, ORDERS[order], word) for word in words],
            format="mixed",
            errors="coerce",
            utc=zoned,
        )
        for order in orders
    ]
    best, *others = sorted(tried, key=lambda dates: dates.isna().sum())
    if best.hasnans:
        word = words[best.isna().argmax()]
        raise DateError(word, "is no date in the others' order of day and month. Mend it")
    if others and not others[0].hasnans and not best.equals(others[0]):
        raise DateError(
            words[(best != others[0]).argmax()],
            f"could have its day or its month first. Give --date-format {' or '.join(ORDERS)}",
        )
    return best
