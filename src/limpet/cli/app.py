"""From the command line to a command, and from its answer or error to an exit code."""

import os
import sys
import textwrap
import traceback
import warnings
from collections.abc import Sequence
from typing import TextIO

from cyclopts import App, CycloptsError, Parameter
from rich.console import Console

from limpet.cli.check import check
from limpet.cli.demo import demo
from limpet.cli.explain import explain
from limpet.cli.report import report
from limpet.cli.summarize import summarize
from limpet.cli.terminal import Answer, Exit, claim_stdout, for_command_line, tell
from limpet.errors import InputError

LONGEST_CAUSE = 300

app = App(
    name="limpet",
    help="Explain any model's predictions on tables, text and images.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
)
app.command(explain, sort_key=0)
app.command(summarize, sort_key=1)
app.command(check, sort_key=2)
app.command(report, sort_key=3)
app.command(demo, sort_key=4)


def main() -> None:
    warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
    sys.exit(run(sys.argv[1:], claim_stdout()))


def run(words: Sequence[str], out: TextIO) -> Exit:
    """Run one command line, and write its answer to `out`."""
    try:
        command, arguments, _ = app.parse_args(
            words, console=Console(file=out), print_error=False, exit_on_error=False
        )
        answer = command(*arguments.args, **arguments.kwargs) or Answer()
        print(answer.text, end="\n" if answer.text else "", file=out, flush=True)
        return answer.exit
    except KeyboardInterrupt:
        tell("limpet: interrupted.")
        return Exit.INTERRUPTED
    except (Exception, SystemExit) as error:  # a model's own sys.exit(0) is no success
        if os.environ.get("LIMPET_TRACEBACK"):
            traceback.print_exc()
        tell(f"limpet: {_describe(error)}")
        return Exit.ERROR


def _describe(error: BaseException) -> str:
    if isinstance(error, InputError):
        return for_command_line(error)
    if isinstance(error, CycloptsError):
        error.verbose = False
        return f"{error} See --help."
    if isinstance(error, ImportError | OSError):
        return str(error)
    cause = textwrap.shorten(str(error), LONGEST_CAUSE).rstrip(".")
    advice = [
        *getattr(error, "__notes__", ()),
        "To see where it came from, set LIMPET_TRACEBACK=1.",
    ]
    return " ".join([f"{type(error).__name__}: {cause}.", *advice])
