"""What a command says. Its answer goes to standard output, and all else to standard error."""

import os
import re
import sys
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TextIO

from limpet.results import printable

AS_OPTIONS: dict[str, Any] = {
    r"(?<=[Gg]ive) the explainer(?= )": "",
    r"limpet\.(targets|generators)\.": "",
    r"\b(KDE|Observed|Fill|MaskedLM|SimilarWords|Word2Vec|VAE)\(\)": r"\1",
    r"(?<= )to=\(low, high\)": "--to LOW,HIGH",
    r"(?<= )(threshold|task|target|to|generator)=(?=[\w'\"(])": r"--\1 ",
    r"(?<= )(threshold|task|target|to)=": r"--\1",
    r"(?<= )(class_names|max_conditions|n_jobs)\b": lambda name: f"--{name[0]}".replace("_", "-"),
}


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
    text = str(message)
    for pattern, replacement in AS_OPTIONS.items():
        text = re.sub(pattern, replacement, text)
    return text


def claim_stdout() -> TextIO:
    """Standard output, for the answer alone. Whatever a model prints from now on goes to standard
    error, be it from Python, compiled code or a worker process."""
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return answers
