"""What a user can say about a file to settle how it is read."""

from dataclasses import dataclass
from typing import Annotated

from limpet.cli.spelling import COMMAS, Names
from limpet.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. Most files need none of this; an error names the option to give.

    Attributes:
        separator: The character between the cells of a text file, or "tab".
        decimal: The decimal mark, "." or ",".
        encoding: The encoding of a text file, such as cp1252 or utf-16.
        sheet: The name of the workbook's sheet.
        header_row: The row that names the columns, counted from 1. Give 0 if there is none,
            and the columns are called 1, 2, 3 and so on.
        skip_rows: Rows to leave out, such as units or totals, counted from the file's top.
        date_format: How dates are spelled, such as %d/%m/%Y.
        missing: The words that mean a missing value in a text column. Empty cells always do.
        text_columns: Columns to keep as text, whatever they look like.
        columns: The columns that the model takes, in its order, if it cannot name them itself.
    """

    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    header_row: int | None = None
    skip_rows: Annotated[tuple[int, ...], COMMAS] = ()
    date_format: str | None = None
    missing: Annotated[tuple[str, ...] | None, COMMAS] = None
    text_columns: Names = ()
    columns: Names = ()

    def __post_init__(self) -> None:
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"--separator takes one character or 'tab', not {self.separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
