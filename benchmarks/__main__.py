"""Run limpet beside its peers, one process at a time, and print the figures as Markdown."""

import argparse
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from benchmarks import report, runner, suites

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "suites",
        nargs="+",
        choices=[*SUITES, "all"],
        metavar="SUITE",
        help=f"all, {', '.join(SUITES)}",
    )
    parser.add_argument("--rows", type=int, metavar="N", help="inputs to explain in each task")
    parser.add_argument("--only", nargs="+", metavar="TASK", help="run only these tasks")
    parser.add_argument(
        "--contenders", nargs="+", metavar="NAME", help="run only these, beside saved peer results"
    )
    parser.add_argument(
        "--peers-python", type=Path, default=runner.ROOT / ".venv-peers/bin/python", metavar="PATH"
    )
    arguments = parser.parse_args()
    if "all" in arguments.suites:
        arguments.suites = SUITES

    chosen = [import_module(f"benchmarks.suites.{name}") for name in arguments.suites]
    tasks = {task for suite in chosen for task in suite.TASKS}
    contenders = {name for suite in chosen for name in suite.CONTENDERS}
    for given, known in [(arguments.only, tasks), (arguments.contenders, contenders)]:
        if unknown := set(given or ()) - known:
            parser.error(f"unknown: {sorted(unknown)}. Choose from {sorted(known)}.")
    if arguments.rows is not None and arguments.rows < 1:
        parser.error("--rows must be at least 1.")
    needs_peers = any(map(runner.is_peer, arguments.contenders or contenders))
    if needs_peers and not arguments.peers_python.exists():
        parser.error(
            f"{arguments.peers_python} is missing. Run benchmarks/install_peers.sh .venv-peers, "
            "or give --peers-python."
        )
    return arguments


def run_suite(name: str, arguments: argparse.Namespace) -> bool:
    """Print a suite's report, and say whether every contender ran to its end."""
    suite = import_module(f"benchmarks.suites.{name}")
    tasks = [task for task in suite.TASKS if task in (arguments.only or suite.TASKS)]
    if not tasks:
        return True
    title, _, description = suite.__doc__.partition("\n")
    chosen = [each for each in suite.CONTENDERS if each in (arguments.contenders or [each])]
    if why := runner.lacking(getattr(suite, "NEEDS", {}), chosen, arguments.peers_python):
        print(f"## {title.rstrip('.')}\n\n**Skipped: {why}**\n", flush=True)
        return True
    rows = arguments.rows or suite.ROWS
    runs, notes, finished = {}, [], True
    for contender in suite.CONTENDERS:
        if contender in chosen:
            print(f"Running {name}: {contender}", file=sys.stderr)
            try:
                runs[contender] = runner.run_contender(
                    name, contender, tasks, rows, arguments.peers_python
                )
            except runner.ContenderError as error:
                notes.append(f"**{error}**")
                finished = False
        elif runner.is_peer(contender) and (
            saved := runner.saved_runs(name, contender, tasks, rows)
        ):
            runs[contender] = saved
            notes.append(
                f"**{contender} is read from saved results: times are from different runs.**"
            )

    parts = [f"## {title.rstrip('.')}", f"Inputs a task: {rows}.{description}".strip(), *notes]
    if runs:
        table = report.tabulate(runs)
        parts += [report.figures_markdown(table, tasks), report.goals_markdown(table, suite.GOALS)]
    print(*parts, sep="\n\n", end="\n\n", flush=True)
    return finished


if __name__ == "__main__":
    arguments = parse_arguments()
    finished = [run_suite(name, arguments) for name in arguments.suites]
    sys.exit(0 if all(finished) else 1)
