"""How often is a certificate false? It should be no more often than δ.

Each explanation gets a new model, new data and a new seed. The precision asked for is 0.001 above
the true precision of the rule that the model follows, so that rule must not be certified, and a
search that finds a narrower one may or may not be right. A certificate is false if the true
precision of its rule is under the one asked for.
"""

import argparse
import sys
from dataclasses import dataclass
from itertools import count, product

import pandas as pd
from scipy.stats import binom

import limpet
from benchmarks.known_precision import NOISE, WORLDS

DELTA = 0.05
SHORTFALL = 0.001
METHODS = {"Guided": limpet.GuidedSearch(), "Beam": limpet.BeamSearch(width=2), "check": None}


@dataclass(frozen=True)
class Outcome:
    certified: bool
    false: bool


def trial(kind, method, noise, seed, delta=DELTA):
    world = kind(noise, seed)
    # In a small world, the cells that fail may be few or none. Then the next seed is used.
    if (asked := world.precision(world.rule) + SHORTFALL) > 0.975:
        return trial(kind, method, noise, seed + 10**6, delta)
    options = {
        "precision": asked,
        "confidence": 1 - delta,
        "generator": world.generator,
        "budget": world.budget,
    }
    if method == "check":
        anchor = world.explainer.check(world.rule, world.x, prediction=1, **options)
    else:
        anchor = world.explainer.anchor(world.x, search=METHODS[method], **options)
    truth = world.precision(anchor.to_dict()["conditions"], anchor.prediction)
    return Outcome(anchor.certified, anchor.certified and truth < asked)


def too_many(false, explanations, delta=DELTA):
    """Whether a true rate of `delta` would give this many less than once in a thousand."""
    return binom.sf(false - 1, explanations, delta) < 0.001


def study(repeats):
    seeds, rows = count(), []
    for domain, kinds in WORLDS.items():
        for kind, method, noise, _ in product(kinds, METHODS, NOISE, range(repeats)):
            case = {"Domain": domain, "Generator": kind.__name__, "Method": method, "Model": noise}
            rows.append(case | vars(trial(kind, method, noise, next(seeds))))
    return pd.DataFrame(rows)


def table(outcomes, by):
    header = [*by, "Explanations", "Certified", "False", "Rate", "δ"]
    lines = [header, ["---"] * len(by) + ["---:"] * 5]
    everything = ("All", *[""] * (len(by) - 1))
    for names, group in [*outcomes.groupby(by, sort=False), (everything, outcomes)]:
        counts = len(group), group.certified.sum(), group.false.sum()
        lines.append([*names, *(f"{n:,}" for n in counts), f"{group.false.mean():.3f}", DELTA])
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument(
        "--repeats", type=int, default=34, help="explanations of each generator, method and model"
    )
    outcomes = study(parser.parse_args().repeats)
    tables = (table(outcomes, by) for by in (["Domain", "Generator", "Method"], ["Model"]))
    print(__doc__.strip(), *tables, sep="\n\n")
    groups = outcomes.groupby(["Generator", "Method"]).false
    sys.exit(int(too_many(groups.sum(), groups.size()).any()))
