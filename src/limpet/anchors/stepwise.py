"""The guided search for dear rows: add one unit at a time, then drop what is not needed."""

import numpy as np

from limpet.anchors.judge import Judge
from limpet.anchors.probe import Probe
from limpet.model.requests import Asking
from limpet.schema import Rule


def stepwise_search(probe: Probe, judge: Judge) -> Asking[None]:
    space, own = probe.space, probe.space.levels.own
    longest = judge.settings.max_conditions
    count = int(1.5 / judge.settings.slack)
    units: list[int] = []

    def rule(units: list[int]) -> Rule:
        levels = np.arange(space.levels.mass.shape[1])
        return tuple(space.condition(unit, levels == own[unit]) for unit in units)

    while True:
        (trial,) = yield from probe.measure([rule(units)], count)
        if trial.agree.all() and (yield from judge.accepts(rule(units))):
            return
        if len(units) == min(len(own), len(own) if longest is None else longest):
            return
        trial = probe.trials[-1]
        kept = space.classify(trial.samples) == own
        gain = (trial.agree - trial.agree.mean()) @ kept
        gain[units] = -np.inf
        units.append(int(gain.argmax()))
