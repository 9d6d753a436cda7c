"""`summarize`."""

from typing import Any

import numpy as np

from limpet.batches.result import Failure
from limpet.batches.run import Running, running
from limpet.batches.tasks import Method
from limpet.errors import InputError
from limpet.methods.anchor import AnchorMethod
from limpet.options import check_count
from limpet.summaries.of_anchors import pick_anchors
from limpet.summaries.of_surrogates import pick_surrogates
from limpet.summaries.result import Summary


def summarize(method: Method, xs: Any, how: Running, k: int, candidates: int | None) -> Summary:
    check_count("k", 0 if k is None else k)
    check_count("candidates", candidates)
    of_anchors = isinstance(method, AnchorMethod)
    with running(method, xs, how, "summary", candidates) as run:
        inputs = len(run.crowd)
        if not inputs:
            raise InputError("There is nothing to summarize. Give some typical inputs as xs.")
        rng = np.random.default_rng(method.bench.random_state)
        run.explain(np.sort(rng.permutation(inputs)[:candidates]).tolist())
        note = run.failure_note()
        if all(isinstance(result, Failure) for result in run.results.values()):
            raise InputError(note) from run.results[min(run.results)].exception
        fields = pick_anchors(run, k) if of_anchors else pick_surrogates(run, k)
    return Summary(
        method="anchor" if of_anchors else "surrogate",
        k=int(k),
        inputs=inputs,
        candidates=len(run.results),
        cost=run.cost,
        notes=(note,) if note else (),
        **fields,
    )
