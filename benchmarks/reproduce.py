"""Repeat Table 4 and Figure 4 of the Anchors paper, and write them into docs/reproduction.md."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import simulated_users as users
from benchmarks.report import markdown
from benchmarks.rule_audit import covers
from benchmarks.rule_contenders import limpet_explainer
from benchmarks.runner import ONE_THREAD, QUIET, ROOT
from benchmarks.tasks import Task, load_task

PAGE = ROOT / "docs" / "reproduction.md"
PAPER = {  # precision of anchor and lime-n, coverage of anchor and lime-t
    "adult-lr": (95.6, 81.0, 10.7, 21.6),
    "adult-gbt": (96.2, 81.0, 9.7, 20.2),
    "adult-nn": (95.6, 79.6, 7.6, 17.3),
    "rcdv-lr": (95.8, 76.6, 6.8, 17.3),
    "rcdv-gbt": (94.8, 71.7, 4.8, 2.6),
    "rcdv-nn": (93.4, 65.7, 1.1, 1.5),
    "lending-lr": (99.7, 80.2, 28.6, 12.2),
    "lending-gbt": (99.3, 79.9, 28.4, 9.1),
    "lending-nn": (96.7, 77.0, 16.6, 5.4),
}
PICKED_TASKS = ("adult-gbt", "rcdv-gbt")
K, SHOWN = 10, (1, 2, 3, 5, 10)


@dataclass(frozen=True)
class Outcome:
    """limpet's side of one task: votes on the test rows."""

    task: Task
    each: np.ndarray
    certified: float
    picked: np.ndarray | None

    def truth(self, rows: np.ndarray) -> np.ndarray:
        return (2 * self.task.model.predict(rows) - 1).astype(np.int8)


def run_limpet(task: Task, count: int) -> Outcome:
    def votes(anchors) -> np.ndarray:
        rules = [(2 * a.prediction - 1, a.to_dict()["conditions"]) for a in anchors]
        return np.array([vote * covers(task, rule, task.test) for vote, rule in rules], np.int8)

    print(f"Explaining {count} rows of {task.name}", file=sys.stderr)
    explainer = limpet_explainer(task, task.model.predict)
    anchors = explainer.anchor_many(task.validation[:count])
    picked = None
    if task.name in PICKED_TASKS:
        picked = votes(explainer.summarize(task.validation, k=K, candidates=count).anchors)
    return Outcome(task, votes(anchors), np.mean([a.certified for a in anchors]), picked)


def table_line(outcome: Outcome, lime: dict) -> list[str]:
    truth = outcome.truth(outcome.task.test)

    def lime_at(threshold: float) -> users.Figures:
        return users.one_at_a_time(users.lime_votes(lime["test"], threshold), truth)

    anchor = users.one_at_a_time(outcome.each, truth)
    tuned = lime_at(users.oracle(lime_at, anchor.precision))
    ours = (anchor.precision, lime_at(0.5).precision, anchor.coverage, tuned.coverage)
    beside = [f"{_percent(a)} ({b})" for a, b in zip(ours, PAPER[outcome.task.name])]
    rest = map(_percent, (tuned.precision, outcome.certified))
    return [outcome.task.name, str(len(outcome.each)), *beside, *rest]


def figure_lines(outcome: Outcome, lime: dict) -> list[list[str]]:
    task = outcome.task
    truth, known = outcome.truth(task.test), outcome.truth(task.validation)
    at_random = users.random_picks(len(outcome.each), K)

    def picked(threshold: float) -> list:
        return [users.greedy_pick(users.lime_votes(lime["validation"], threshold), known, K)]

    def lime_curve(picks, precision: float) -> list[users.Figures]:
        def at(threshold: float) -> list[users.Figures]:
            return users.curve(
                users.lime_votes(lime["test"], threshold), truth, picks(threshold), K
            )

        return at(users.oracle(lambda threshold: at(threshold)[-1], precision))

    curves = {
        "anchors, picked": users.curve(outcome.picked, truth, [np.arange(len(outcome.picked))], K),
        "anchors, random": users.curve(outcome.each, truth, at_random, K),
    }
    curves["lime, picked"] = lime_curve(picked, curves["anchors, picked"][-1].precision)
    curves["lime, random"] = lime_curve(
        lambda _: at_random, curves["anchors, random"][-1].precision
    )
    return [
        [task.name, name, *(_percent(c[n - 1].coverage) for n in SHOWN), _percent(c[-1].precision)]
        for name, c in curves.items()
    ]


def tables(outcomes: list[Outcome], limes: dict[str, dict]) -> dict[str, str]:
    table = [table_line(each, limes[each.task.name]) for each in outcomes]
    picked = [each for each in outcomes if each.picked is not None]
    figure = [line for each in picked for line in figure_lines(each, limes[each.task.name])]
    columns = ["Precision: anchor", "lime-n", "Coverage: anchor", "lime-t", "Precision of lime-t"]
    return {
        "table 4": markdown(["Task", "Explained", *columns, "Certified"], table),
        "figure 4": markdown(["Task", "User", *map(str, SHOWN), f"Precision at {K}"], figure),
    }


def _percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{100 * share:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reproduce", description=__doc__)
    parser.add_argument("--rows", type=int, default=300, help="rows to explain in each task")
    parser.add_argument("--candidates", type=int, default=800, help="in the tasks of Figure 4")
    parser.add_argument("--peers-python", type=Path, default=ROOT / ".venv-peers/bin/python")
    parser.add_argument("--dry-run", action="store_true", help="print, and leave the page as it is")
    arguments = parser.parse_args()
    if not arguments.peers_python.exists():
        parser.error("lime needs benchmarks/install_peers.sh .venv-peers, or give --peers-python.")
    if min(arguments.rows, arguments.candidates) < K:
        parser.error(f"--rows and --candidates must be at least {K}.")

    tasks = [load_task(name, validation=True) for name in PAPER]
    sizes = dict.fromkeys(PAPER, arguments.rows) | dict.fromkeys(PICKED_TASKS, arguments.candidates)
    with tempfile.TemporaryDirectory() as folder:
        python = arguments.peers_python.absolute()
        command = [python, "-m", "benchmarks.lime_scores", json.dumps(sizes), folder]
        with subprocess.Popen(command, cwd=ROOT, env=os.environ | ONE_THREAD | QUIET) as peer:
            outcomes = [run_limpet(task, sizes[task.name]) for task in tasks]
        if peer.returncode:
            sys.exit("lime failed, so the page is unchanged.")
        limes = {name: dict(np.load(Path(folder, f"{name}.npz"))) for name in PAPER}

    page = PAGE.read_text(encoding="utf-8")
    for name, table in tables(outcomes, limes).items():
        print(table, end="\n\n")
        page = re.sub(rf"(?s)(<!-- {name} -->).*?(<!-- end -->)", rf"\1\n\n{table}\n\n\2", page)
    if not arguments.dry_run:
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
