"""What a column's cells mean: numbers, dates, truth values or text. Doubt is an error."""

import datetime
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from limpet.cli.tables import numbers
from limpet.cli.tables.dates import DateError, read_dates
from limpet.cli.tables.formats import Grid, is_blank
from limpet.cli.tables.names import fold, listing
from limpet.cli.tables.options import ReadOptions
from limpet.errors import InputError

MISSING = {"NaN", "nan", "NaT", "<NA>", "#N/A", "NULL", r"\N"}
MISSING_OR_CATEGORY = {"NA", "N/A", "n/a", "None", "null"}
MISSING_AMONG_NUMBERS = {*map(fold, MISSING | MISSING_OR_CATEGORY), "n.a.", "?", ".", "-", "–", "—"}
TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Column:
    """One column's cells, by row number: trimmed text, values of other types, and NaN."""

    cells: pd.Series

    @classmethod
    def tidy(cls, cells: pd.Series) -> "Column":
        try:
            return cls(_translate(cells, {cell: _tidy(cell) for cell in cells.dropna().unique()}))
        except TypeError:
            raise InputError(
                f"Column {cells.name!r} holds lists or objects. Give each value its own column."
            ) from None

    @cached_property
    def values(self) -> list[Any]:
        return list(self.cells.dropna().unique())

    @cached_property
    def words(self) -> list[str]:
        """The distinct cells that are text, and would not be a gap among numbers."""
        texts = (value for value in self.values if isinstance(value, str))
        return [text for text in texts if text.lower() not in MISSING_AMONG_NUMBERS]

    @cached_property
    def stored(self) -> list[Any]:
        """The distinct cells that the file did not store as text."""
        return [value for value in self.values if not isinstance(value, str)]

    def meaning(self, parsed: list[Any]) -> pd.Series:
        """The column with these values in place of its words."""
        meanings = dict(zip(self.words + self.stored, parsed + self.stored))
        return _translate(self.cells, meanings).infer_objects()

    def error(self, value: Any, cause: str) -> InputError:
        row, name = (self.cells == value).idxmax(), self.cells.name
        return InputError(
            f"Row {row}, column {name!r}: {value!r} {cause}, "
            f"or keep the column as text with --text-columns {name!r}."
        )


def _tidy(cell: Any) -> Any:
    if isinstance(cell, str):
        return np.nan if is_blank(cell) else unicodedata.normalize("NFC", cell.strip())
    return pd.Timestamp(cell) if isinstance(cell, datetime.date) else cell


def _translate(cells: pd.Series, meanings: dict[Any, Any]) -> pd.Series:
    """Like `map`, but pandas converts no value on the way. Cells with no meaning are missing."""
    values = [meanings.get(cell, np.nan) for cell in cells.tolist()]
    return pd.Series(values, index=cells.index, name=cells.name, dtype=object)


@dataclass
class Interpreter:
    """Reads the columns of one table, which share its way of writing numbers."""

    table: pd.DataFrame
    grid: Grid
    options: ReadOptions
    notes: list[str]

    def read(self, position: int, known: list[Any] | None, as_text: bool) -> pd.Series:
        """One column's values. `known` lists the model's categories for it, if it has any."""
        cells = self.table.iloc[:, position]
        column = Column.tidy(cells.mask(cells.isin(self.options.missing or ())))
        if not column.values:
            self._note(column, "is empty")
            return column.cells.astype(float if known is None else object)
        if self.grid.typed and not column.stored:
            column, as_text = Column(cells), True
        if as_text or (known is not None and all(isinstance(value, str) for value in known)):
            return self._text(column, known or [], as_text)
        if known is None and self._is_codes(column):
            return self._text(column, [], as_text)
        if (parsed := self._parse(column)) is not None:
            if gaps := sorted(set(column.values) - {*column.words, *column.stored}):
                self._note(column, f"has {listing(gaps)}, taken as missing")
            return column.meaning(parsed)
        self._refuse_spoilt_numbers(column)
        return self._text(column, known or [], as_text)

    def _is_codes(self, column: Column) -> bool:
        return any(map(numbers.CODE.fullmatch, column.words)) and not (
            self.options.date_format and self._dates(column)
        )

    def _parse(self, column: Column) -> list[Any] | None:
        """What the column's words stand for, if it is not text."""
        words, stored = column.words, column.stored
        dated = [isinstance(value, pd.Timestamp) for value in stored]
        if any(dated) and not all(dated):
            raise column.error(stored[dated.index(False)], "is not a date. Mend it")
        if not words:
            return [] if stored else None
        if all(word.lower() in TRUTH for word in words):
            return [TRUTH[word.lower()] for word in words]
        if all(dated) and (dates := self._dates(column)):
            return dates
        if any(dated):
            raise column.error(words[0], "is not a date. Mend it")
        return self._numbers(column)

    def _dates(self, column: Column) -> list[pd.Timestamp] | None:
        try:
            return read_dates(column.words, self.options.date_format)
        except DateError as error:
            raise column.error(error.word, str(error)) from None

    def _numbers(self, column: Column) -> list[float] | None:
        found = numbers.readings(column.words, self.options.decimal or ".,")
        point, comma = found.get("."), found.get(",")
        if self.options.decimal or comma in (None, point):
            return point or comma
        marks = self._decimal_marks or {self.grid.decimal}
        if marks == {","}:
            return comma
        odd = next(word for word in column.words if "," in word or "." in word)
        if point and marks == {"."} and (self._decimal_marks or "." in odd):
            return point
        cause = "leaves the decimal mark in doubt. Give --decimal '.' or --decimal ','"
        raise column.error(odd, cause)

    @cached_property
    def _decimal_marks(self) -> set[str | None]:
        """The marks that some column of the file can only be read with."""
        texts = (cells[[isinstance(c, str) for c in cells]] for _, cells in self.table.items())
        found = (numbers.readings(Column.tidy(cells).words) for cells in texts)
        return {mark for marks in found if len(marks) == 1 for mark in marks}

    def _refuse_spoilt_numbers(self, column: Column) -> None:
        """Tell numbers with a few bad cells, or with units, from codes such as 'PC 17599'."""
        odd = [word for word in column.words if not numbers.is_number(word)]
        if column.words and not odd:
            mark = self.options.decimal or "."
            word = next(word for word in column.words if not numbers.NUMBER[mark].fullmatch(word))
            raise column.error(word, f"does not suit the decimal mark {mark!r}. Mend it")
        bad, filled = column.cells.isin(odd).sum(), column.cells.count()
        amounts = {value for value in column.values if numbers.AMOUNT.search(str(value))}
        few = 10 * bad <= filled or (2 * bad < filled and (bad == 1 or amounts - set(odd)))
        if odd and (few or (amounts and all(map(numbers.DRESSED.fullmatch, odd)))):
            raise column.error(odd[0], "is not a plain number. Mend it, name it in --missing")

    def _text(self, column: Column, known: list[Any], literal: bool) -> pd.Series:
        """Text in the model's own spelling. Its categories also say whether 'NA' is one."""
        exact, alike = {str(value): value for value in known}, _by_likeness(known)
        literal = literal or self.options.missing is not None
        meanings = {}
        for value in column.values:
            word = _as_text(value)
            if word in exact or _likeness(word) in alike:
                meanings[value] = exact[word] if word in exact else alike[_likeness(word)]
            elif literal or word not in MISSING | MISSING_OR_CATEGORY:
                meanings[value] = word
            elif word in MISSING_OR_CATEGORY and not known:
                cause = f"could be a missing value or a category. Give --missing {word}"
                raise column.error(value, cause)
        self._note_strays(column, set(meanings.values()), known)
        return _translate(column.cells, meanings).infer_objects()

    def _note_strays(self, column: Column, texts: set[Any], known: list[Any]) -> None:
        if known:
            strays, kind = texts - set(known), "that the model does not know"
        else:
            spellings = Counter(map(_likeness, texts))
            strays = {text for text in texts if spellings[_likeness(text)] > 1}
            kind = "that look alike, but are kept apart"
        if strays:
            self._note(column, f"has values {kind}: {listing(sorted(strays))}")

    def _note(self, column: Column, remark: str) -> None:
        self.notes.append(f"Column {column.cells.name!r} {remark}.")


def _as_text(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(numbers.whole(value))


def _likeness(value: Any) -> str:
    """What two spellings of one category share. A spreadsheet drops a code's leading zeros."""
    word = fold(value).rstrip(".")
    return (word.lstrip("0") or "0") if word.isdecimal() else word


def _by_likeness(known: list[Any]) -> dict[str, Any]:
    """The categories that no other one could be taken for."""
    counts = Counter(map(_likeness, known))
    return {_likeness(value): value for value in known if counts[_likeness(value)] == 1}
