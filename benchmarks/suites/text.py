"""Anchors on text.

Every contender splits at spaces, and hides each word outside the rule as UNK with probability one
half. DistilBERT explains at most 8 sentences. limpet really runs it. alibi would need many
minutes, so its outputs are remembered on disk, and **its time on DistilBERT is partly computed**:
its own work, plus its rows at the speed measured in this run on 100 masked copies of the sentence
in one call, as alibi sends them. The first run fills that memory, and takes several minutes more.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import Explanation, Run, measure, timed
from benchmarks.report import Goal, ratios
from benchmarks.rule_audit import FALSE_BELOW, PRECISION
from benchmarks.text_tasks import MASK, Predict, load_text_task, masked, untimed

TASKS = ["naive-bayes", "distilbert"]
ROWS = 30
DRAWS, SLOW_DRAWS = 20_000, (300, 2_000)


def limpet_explainer(model: Predict) -> Any:
    import limpet

    return limpet.TextExplainer(model, units=str.split, progress=False)


def limpet_anchors(model: Predict, generator: Any = None) -> tuple[Callable, Callable]:
    from limpet.generators import Mask

    def read(text: str, anchor: Any) -> dict:
        kept = [condition["position"] for condition in anchor.to_dict()["conditions"]]
        return {"kept": kept, "claimed": anchor.status == "certified"}

    anchor = limpet_explainer(model).anchor
    return partial(anchor, precision=PRECISION, generator=generator or Mask(MASK)), read


def alibi(model: Predict, **strategy: Any) -> tuple[Callable, Callable]:
    import spacy
    from alibi.explainers import AnchorText

    def read(text: str, result: Any) -> dict:
        return {"kept": result.raw["feature"], "claimed": bool(result.precision >= PRECISION)}

    if not strategy:
        nlp = spacy.blank("en")
        nlp.tokenizer = lambda text: spacy.tokens.Doc(nlp.vocab, words=text.split())
        strategy = {"sampling_strategy": "unknown", "nlp": nlp}
    return partial(AnchorText(model, seed=0, **strategy).explain, threshold=PRECISION), read


def run_limpet(name: str, rows: int) -> Run:
    task = load_text_task(name)
    task.predict(task.sentences[:1])  # loading the model is no part of an explanation
    return measure(limpet_anchors, task.predict, task.sentences[:rows])


def run_alibi(name: str, rows: int) -> Run:
    task = load_text_task(name)
    sentences = task.sentences[:rows]
    if not task.slow:
        return measure(alibi, task.predict, sentences)
    with untimed(name) as remembered:
        measure(alibi, remembered, sentences)  # the same seed, so the timed run finds every output
        run = measure(alibi, remembered, sentences)
    task.predict(sentences[:1])
    for text, explanation in zip(sentences, run["explanations"]):
        _, ms = timed(task.predict, _draws(text, [], 100, np.random.default_rng(0)))
        explanation["figures"]["ms"] += explanation["figures"]["Rows"] * ms / 100
    return run


CONTENDERS = {"alibi": run_alibi, "limpet": run_limpet}


def _draws(text: str, rule: list[int], count: int, rng: np.random.Generator) -> list[str]:
    kept = rng.random((count, len(text.split()))) < 0.5
    kept[:, rule] = True
    return masked(text.split(), kept)


def audit(name: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    task = load_text_task(name)
    counts = SLOW_DRAWS if task.slow else (DRAWS,)
    with untimed(name) as predict:
        return [_audit(predict, task.sentences[e["row"]], e, counts) for e in explanations]


def _audit(predict: Predict, text: str, explanation: Explanation, counts: tuple) -> dict:
    """Fresh draws under the rule. A slow model gets few, and more only where the call is close."""
    answer, label = explanation["answer"], predict([text]).argmax()
    for count in counts:
        draws = _draws(text, answer["kept"], count, np.random.default_rng(explanation["row"]))
        precision = np.mean(predict(draws).argmax(axis=1) == label)
        if abs(precision - FALSE_BELOW) > 2 * np.sqrt(FALSE_BELOW * (1 - FALSE_BELOW) / count):
            break
    return {
        "Claimed": float(answer["claimed"]),
        "False": float(precision < FALSE_BELOW) if answer["claimed"] else np.nan,
        "Audited precision": precision,
        "Conditions": len(answer["kept"]),
    }


def _goals(task: str, times: float) -> list[Goal]:
    def over(column: str, above: str, below: str) -> Callable[[pd.DataFrame], float]:
        return lambda table: ratios(table, column, above, below)[task]

    def own(column: str) -> Callable[[pd.DataFrame], float]:
        return lambda table: table.loc[("limpet", task), column]

    return [
        Goal(f"{task}: alibi's rows over limpet's", over("Rows", "alibi", "limpet"), "≥", times),
        Goal(f"{task}: speed over alibi's", over("ms", "alibi", "limpet"), "≥", times),
        Goal(f"{task}: rule length over alibi's", over("Conditions", "limpet", "alibi"), "≤", 1.3),
        Goal(f"{task}: share certified", own("Claimed"), "≥", 0.99),
        Goal(f"{task}: share of certificates false", own("False"), "≤", 0.05),
    ]


GOALS = [*_goals("naive-bayes", 5), *_goals("distilbert", 8)]
