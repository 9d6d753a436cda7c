"""Run a contender in a process of its own, audit its answers, and keep the results."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from benchmarks.measure import Run
from benchmarks.tasks import MODEL_LIBRARIES

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results"
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
QUIET = {"PYTHONWARNINGS": "ignore", "TQDM_DISABLE": "1"}


class ContenderError(Exception):
    """A contender's process failed. It has printed why."""


def is_peer(contender: str) -> bool:
    return not contender.startswith("limpet")


def _python(contender: str, peers_python: Path) -> Path:
    return peers_python if is_peer(contender) else Path(sys.executable)


def lacking(needs: dict[str, str], contenders: list[str], peers_python: Path) -> str | None:
    """What to install first, if a contender's environment lacks a module that a suite needs."""
    for python in dict.fromkeys(_python(each, peers_python) for each in contenders):
        for module, command in needs.items():
            test = f"import importlib.util as u; raise SystemExit(not u.find_spec({module!r}))"
            if subprocess.run([python.absolute(), "-c", test], check=False).returncode:
                return f"{module} is not installed. Run `{python} {command}`."
    return None


def run_contender(
    suite: str, contender: str, tasks: list[str], rows: int, peers_python: Path
) -> dict[str, Run]:
    """The audited run of each task, which is also saved."""
    python = _python(contender, peers_python)
    runs, peak = _work(python, suite=suite, contender=contender, tasks=tasks, rows=rows)
    audit = import_module(f"benchmarks.suites.{suite}").audit
    for task, run in runs.items():
        run["figures"]["Peak MB"] = peak / 1e6
        explanations = run["explanations"]
        for explanation, figures in zip(explanations, audit(task, explanations), strict=True):
            explanation["figures"] |= figures
        folder = RESULTS / suite / contender / task
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{rows}.json").write_text(json.dumps(run))
    return runs


def saved_runs(suite: str, contender: str, tasks: list[str], rows: int) -> dict[str, Run]:
    """For each task, the newest saved run with enough rows, cut to the first `rows`."""
    runs = {}
    for task in tasks:
        files = (RESULTS / suite / contender / task).glob("*.json")
        if enough := [file for file in files if int(file.stem) >= rows]:
            run = json.loads(max(enough, key=os.path.getmtime).read_text())
            runs[task] = run | {"explanations": run["explanations"][:rows]}
    return runs


def _work(python: Path, **job: object) -> tuple[dict[str, Run], int]:
    """A worker's runs, and the most memory that it and its children were seen to hold at once."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "runs.json")
        job |= {"libraries": MODEL_LIBRARIES, "out": str(out)}
        command = [python.absolute(), "-m", "benchmarks.worker", json.dumps(job)]
        environment = os.environ | ONE_THREAD | QUIET
        peak = 0
        with psutil.Popen(command, cwd=ROOT, env=environment, stdout=sys.stderr) as worker:
            while worker.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    family = [worker, *worker.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                time.sleep(0.2)
        if worker.returncode:
            raise ContenderError(f"{job['contender']} failed in the suite {job['suite']}.")
        return json.loads(out.read_text()), peak
