"""The process of one contender: runs the job given as JSON, and writes its runs to a file."""

import json
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.tasks import MODEL_LIBRARIES


def work(suite: str, contender: str, tasks: list[str], rows: int, libraries: str, out: str) -> None:
    if libraries != MODEL_LIBRARIES:
        sys.exit(
            f"{contender} would run its models on {MODEL_LIBRARIES}, and the audit on {libraries}. "
            "Run benchmarks/install_peers.sh again."
        )
    run = import_module(f"benchmarks.suites.{suite}").CONTENDERS[contender]
    # The warm-up pays for imports. Its explainer is thrown away, so it can hide no other work.
    run(tasks[0], 1)
    runs = {task: run(task, rows) for task in tasks}
    Path(out).write_text(json.dumps(runs, default=lambda array: array.tolist()))


if __name__ == "__main__":
    work(**json.loads(sys.argv[1]))
