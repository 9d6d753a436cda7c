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


def for_command_line(message: object) -> str:
    """One of the library's messages, with the arguments that it names spelled as options.

    >>> for_command_line(ValueError("Give threshold=, task='regression' or class_names."))
    "Give --threshold, --task 'regression' or --class-names."
    >>> for_command_line("Give to=(low, high), or generator=limpet.generators.KDE().")
    'Give --to LOW,HIGH, or --generator KDE.'
    """
    text = str(message).replace(" to=(low, high)", " --to LOW,HIGH")
    text = text.replace("ive the explainer ", "ive ").replace("limpet.targets.", "")
    if " generator=" in text:
        text = re.sub(r"(?:limpet\.generators\.)?\b([A-Z]\w+)\(\)", r"\1", text)
    text = re.sub(r"(?<= )(threshold|task|target|to|generator)=(?=[\w'\"(])", r"--\1 ", text)
    keywords = r"(?<= )(?:(threshold|task|target|to)=|(class_names|max_conditions|n_jobs)\b)"
    return re.sub(keywords, lambda found: "--" + found[0].rstrip("=").replace("_", "-"), text)


def claim_stdout() -> TextIO:
    """Standard output, for the answer alone. Whatever a model prints from now on goes to standard
    error, be it from Python, compiled code or a worker process."""
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return answers
