"""Checks on the numbers that users give as options."""

from numbers import Integral, Real
from typing import Any

from limpet.errors import InputError


def check_fraction(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, such as 0.95; got {value!r}.")


def check_count(name: str, value: Any, least: int = 1) -> None:
    """None passes, for "no limit" or "the default"."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if value is not None and not (whole and value >= least):
        raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}.")


def check_positive(name: str, value: Any) -> None:
    """None passes, for "no limit" or "the default"."""
    if value is not None and not (isinstance(value, Real) and float(value) > 0):
        raise InputError(f"{name} must be a number above 0; got {value!r}.")
