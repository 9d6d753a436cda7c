"""Anchors on text, with similar words in place of masks.

The model is Naive Bayes. Both contenders draw words of the same part of speech by their similarity
in spaCy's en_core_web_md, which both environments need. Their lists of words differ, so the
rules are not audited.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from benchmarks.measure import Explanation, Run, measure
from benchmarks.report import Goal, ratio
from benchmarks.suites import text
from benchmarks.text_tasks import Predict, load_text_task

TASKS = ["naive-bayes"]
ROWS = 2
NEEDS = {"en_core_web_md": "-m spacy download en_core_web_md"}


@cache
def _pipeline() -> Any:
    import spacy

    return spacy.load("en_core_web_md")


def alibi(model: Predict) -> tuple[Callable, Callable]:
    return text.alibi(model, sampling_strategy="similarity", nlp=_pipeline(), use_proba=True)


def limpet_anchors(model: Predict) -> tuple[Callable, Callable]:
    from limpet.generators import SimilarWords
    from limpet.text.vectors import thesaurus

    thesaurus.cache_clear()  # or the warm-up would have built the vocabulary, untimed
    return text.limpet_anchors(model, SimilarWords(_pipeline()))


def run(build: Callable, name: str, rows: int) -> Run:
    task = load_text_task(name)
    return measure(build, task.predict, task.sentences[:rows])


def audit(name: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    answers = [explanation["answer"] for explanation in explanations]
    return [{"Claimed": float(a["claimed"]), "Conditions": len(a["kept"])} for a in answers]


CONTENDERS = {"alibi": partial(run, alibi), "limpet": partial(run, limpet_anchors)}
GOALS = [Goal("Speed over alibi's", lambda t: ratio(t, "ms", "alibi", "limpet"), "≥", 5)]
