"""What a command says. Its answer goes to standard output, and all else to standard error."""

import os
import sys
from dataclasses import dataclass
from enum import IntEnum
from typing import TextIO

from limpet.results import printable


class Exit(IntEnum):
    OK = 0
    REFUTED = 1
    ERROR = 2
    UNDECIDED = 3
    INTERRUPTED = 130


@dataclass(frozen=True)
class Answer:
    """What a command prints, and how it ends."""

    text: str = ""
    exit: Exit = Exit.OK


def tell(message: object) -> None:
    """One line on standard error."""
    print(printable(" ".join(map(str.strip, str(message).splitlines()))), file=sys.stderr)


def claim_stdout() -> TextIO:
    """Standard output, for the answer alone. Whatever a model prints from now on goes to standard
    error, be it from Python, compiled code or a worker process."""
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return answers
