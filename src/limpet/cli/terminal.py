"""What a command says. Its answer goes to standard output, and all else to standard error."""

import os
import re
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


def for_command_line(error: Exception) -> str:
    """One of the library's messages, with the arguments that it names spelled as options.

    >>> for_command_line(ValueError("Give threshold=, task='regression' or class_names."))
    "Give --threshold, --task 'regression' or --class-names."
    """
    text = re.sub(r"(?<= )(threshold|task|target|to)=(?=[\w'\"(])", r"--\1 ", str(error))
    keywords = r"(?<= )(?:(threshold|task|target|to)=|(class_names|max_conditions|n_jobs)\b)"
    return re.sub(keywords, lambda found: "--" + found[0].rstrip("=").replace("_", "-"), text)


def claim_stdout() -> TextIO:
    """Standard output, for the answer alone. Whatever a model prints from now on goes to standard
    error, be it from Python, compiled code or a worker process."""
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return answers
