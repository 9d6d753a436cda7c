"""Time every method in every domain, grow each axis, and try input past the limits.

Models cost almost nothing, so the time is limpet's own: for a slow model, add its time for the rows
and calls shown. Times are of the processor, on one thread. "First" includes the set-up, and "Again"
is the same call on the same explainer. A batch has 20 inputs. Each line runs in a process of its
own, with at most 4 GiB and 60 seconds. "Peak MB" is what it held beyond the input and the imports.
The first VAE or Word2Vec in a line includes its import and training.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from time import thread_time
from typing import Any

import numpy as np
import psutil
from PIL import Image
from threadpoolctl import threadpool_limits

import limpet
from benchmarks import free_models as free
from benchmarks import scale_cases as cases
from benchmarks.measure import Counted
from benchmarks.report import markdown
from benchmarks.runner import ONE_THREAD, ROOT

MOST_BYTES, MOST_SECONDS = 4 * 2**30, 60
REPEATED_BELOW = 0.5
FAILED = "**failed**"
FIGURES = ["First ms", "Again ms", "Rows", "Calls", "Status", "Peak MB"]


def capped(work: Callable[[], list[str]]) -> list[str]:
    """The cells that `work` gives in a forked process under the caps, then its peak memory."""
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, fork, _enter, (work,)) as pool:
        try:
            return pool.submit(_work).result()
        except BrokenExecutor:
            return [f"{FAILED}: stopped at a cap"]
        except Exception as error:
            return [f"{FAILED}: {error!r:.200}"]


def _enter(work: Callable[[], list[str]]) -> None:
    global _given  # a fork inherits its work, which need not pickle
    _given = work
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def _work() -> list[str]:
    before, cells = psutil.Process().memory_info().rss, _given()
    own, child = (resource.getrusage(who).ru_maxrss * 1024 for who in (0, resource.RUSAGE_CHILDREN))
    return [*cells, f"{max(own - before, child) / 1e6:,.0f}"]


def _seconds(work: Callable[[], Any]) -> float:
    return timeit.timeit(work, timer=thread_time, number=1)


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:,.{int(seconds < 0.1)}f}"


def explain(subject: cases.Subject, method: cases.Method) -> list[str]:
    model, start = Counted(subject.model), thread_time()
    explainer = subject.explainer(model)
    result = method(explainer, subject)
    first, cost = thread_time() - start, [f"{model.rows:,}", f"{model.calls:,}"]
    again = _ms(_seconds(lambda: method(explainer, subject))) if first < REPEATED_BELOW else "–"
    if isinstance(result, limpet.Batch) and result.failures:
        raise RuntimeError(result.failures)
    return [_ms(first), again, *cost, getattr(result, "status", "–")]


def library(chosen: cases.Cases) -> Iterator[list[str]]:
    for name, (make, methods) in chosen.items():
        subject = make()
        for label, method in methods.items():
            yield [name, label, *capped(partial(explain, subject, method))]


def command(*arguments: Any) -> list[str]:
    line = [sys.executable, "-m", "limpet", *map(str, arguments)]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.stderr and done.returncode:
        raise RuntimeError(done.stderr)
    return [_ms(os.times().children_user + os.times().children_system)]


def commands() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as name:
        small, large, photo, rule, out = (
            Path(name, file) for file in ("a.csv", "b.csv", "c.png", "d.json", "e.jsonl")
        )
        free.people(500).to_csv(small, index=False)
        free.people(100_000).to_csv(large, index=False)
        Image.fromarray(free.images(1, 256)[0]).save(photo)
        row, sentence = ["explain", small, "--row=0"], free.texts(1, 15)[0]
        for model, label, arguments in [
            ("people", "explain, 500 rows", [*row, "--out", rule]),
            ("people", "explain, surrogate", [*row, "--method=surrogate"]),
            ("people", "explain, counterfactuals", [*row, "--method=counterfactuals"]),
            ("people", "explain, 100,000 rows", ["explain", large, "--row=0"]),
            ("people", "explain --rows 0-19", ["explain", small, "--rows=0-19", "--out", out]),
            ("people", "check", ["check", rule, small]),
            ("people", "summarize, 500 rows", ["summarize", small]),
            ("texts", "explain --text", ["explain", "--text", sentence]),
            ("images", "explain --image", ["explain", "--image", photo]),
        ]:
            option = f"--model={free.__name__}:{model}_model"
            yield [label, *capped(partial(command, *arguments, option))]


def against_sorting(data: np.ndarray) -> list[str]:
    start = thread_time()
    anchor = limpet.TabularExplainer(free.numbers_model, data).anchor(data[0])
    seconds = thread_time() - start
    target = max(2, 2 * _seconds(lambda: np.sort(data, axis=0)))
    met = anchor.certified and len(anchor.conditions) == 2 and seconds < target
    return [_ms(seconds), f"< {_ms(target)}", "yes" if met else FAILED]


def goals() -> Iterator[list[str]]:
    for rows, columns, dtype in cases.SORTED:
        data = free.numbers(rows, columns).astype(dtype)
        yield [f"{rows:,} × {columns:,}, {data.dtype}", *capped(partial(against_sorting, data))]


def refusal(attempt: Callable[[], Any]) -> list[str]:
    start = thread_time()
    try:
        attempt()
    except limpet.InputError as error:
        return [_ms(thread_time() - start), str(error)]
    raise RuntimeError("It was not refused.")


def refusals() -> Iterator[list[str]]:
    for name, attempt in cases.PAST_LIMITS.items():
        yield [name, *capped(partial(refusal, attempt))]


PARTS = {
    "methods": ("Every method", ["Input", "Method", *FIGURES], partial(library, cases.METHODS)),
    "command": ("The command, with its imports", ["Command", "ms", "Peak MB"], commands),
    "axes": ("Each axis", ["Input", "Method", *FIGURES], partial(library, cases.AXES)),
    "goals": (
        "A rule of two features, in twice the time of sorting the columns or 2 seconds",
        ["Table", "ms", "Target", "Met", "Peak MB"],
        goals,
    ),
    "limits": ("Past the limits", ["Input", "ms", "Error", "Peak MB"], refusals),
}


def warm_up() -> None:
    """Pay for the imports that come on first use, so that no forked process does."""
    for subject in (cases.frame(100), cases.text(5), cases.image(32)):
        for method in (*cases.SEGMENTS.values(), cases.EVERYWHERE["surrogate, tree"]):
            method(subject.explainer(subject.model), subject)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parts = parser.parse_args().only
    os.environ.update(ONE_THREAD)
    warm_up()
    threadpool_limits(1)
    print("## Speed and scale", __doc__.partition("\n\n")[2], sep="\n\n")
    failed = False
    for title, header, lines in map(PARTS.get, parts):
        print(f"\n### {title}\n\n{markdown(header, [])}")
        for line in map(" | ".join, lines()):
            print(f"| {line} |", flush=True)
            failed |= FAILED in line
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
