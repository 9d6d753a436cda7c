"""How lists and the library's objects are spelled on a command line. None of it is run as code."""

import ast
import csv
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, get_args

from cyclopts import Parameter, Token

from limpet.errors import InputError


def _split(hint: Any, tokens: Sequence[Token]) -> tuple[Any, ...]:
    rows = csv.reader((token.value for token in tokens), skipinitialspace=True)
    kind = int if int in get_args(hint) else str
    return tuple(kind(cell) for row in rows for cell in row)


COMMAS = Parameter(converter=_split, json_list=False, show_default=False)
"""Takes `a,b` or the option twice. A name with a comma goes in double quotes."""
Names = Annotated[tuple[str, ...], COMMAS]


def literal(text: str) -> Any:
    """A number, list or mapping as Python writes it. Anything else is the text itself.

    >>> literal("1"), literal("200,None"), literal("<=50K")
    (1, (200, None), '<=50K')
    """
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError):
        return text


def construct(option: str, text: str, kinds: Mapping[str, Callable[..., Any]]) -> Any:
    """The object that `Name` or `Name(arguments)` stands for, with the name in any case."""
    name, bracket, rest = text.partition("(")
    name = name.strip().rpartition(".")[2]  # as messages have it: limpet.generators.KDE()
    kind = {known.lower(): kind for known, kind in kinds.items()}.get(name.lower())
    if kind is None:
        hint = " It is not the label's column: limpet needs none." * (option == "--target")
        raise InputError(f"{option} cannot be {name!r}. Choose one of {', '.join(kinds)}.{hint}")
    try:
        call: Any = ast.parse(f"_({rest if bracket else ')'}", mode="eval").body
        values = [ast.literal_eval(value) for value in call.args]
        named = {entry.arg: ast.literal_eval(entry.value) for entry in call.keywords}
        inspect.signature(kind).bind(*values, **named)
    except (ValueError, TypeError, SyntaxError, AttributeError):
        takes = ", ".join(inspect.signature(kind).parameters)
        raise InputError(
            f"{option} cannot be {text!r}. Write {name}({takes}) with numbers or quoted text."
        ) from None
    return kind(*values, **named)


def row_numbers(text: str, count: int) -> list[int]:
    """The rows that `all` or a list of numbers and ranges names, among `count`.

    >>> row_numbers("7, 0-2, 1", 10)
    [7, 0, 1, 2]
    """
    if text.strip().lower() == "all":
        return list(range(count))
    rows: list[int] = []
    for part in text.split(","):
        ends = [end.strip() for end in part.split("-", 1)]
        if not all(map(str.isdecimal, ends)) or int(ends[0]) > int(ends[-1]):
            raise InputError(f"{text!r} names no rows. They count from 0, as in 3, 0-99 or 3,7.")
        if int(ends[-1]) >= count:
            raise InputError(
                f"There is no row {ends[-1]}. Rows count from 0, so the last is {count - 1}."
            )
        rows += range(int(ends[0]), int(ends[-1]) + 1)
    return list(dict.fromkeys(rows))
