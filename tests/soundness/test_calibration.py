"""The certificate's promise, as a rate. `python -m benchmarks.calibration` is the full study."""

import math

import pytest

from benchmarks import known_precision as worlds
from benchmarks.calibration import too_many, trial
from limpet.anchors import certificate

KINDS = [kind for kinds in worlds.WORLDS.values() for kind in kinds]


@pytest.mark.parametrize("kind", KINDS)
def test_the_draws_follow_the_distribution_that_is_claimed(kind):
    world = kind("deterministic", seed=0)
    for rule in (world.rule, world.rule[1:]):
        truth = world.precision(rule)
        options = {"precision": truth, "confidence": 0.9999, "generator": world.generator}
        anchor = world.explainer.check(rule, world.x, budget=8_000, **options)
        assert abs(anchor.precision - truth) < 4 * math.sqrt(truth * (1 - truth) / anchor.draws)


def false_certificates(kind, method, noise, count):
    return sum(trial(kind, method, noise, seed).false for seed in range(count))


@pytest.mark.parametrize(
    ("kind", "method", "noise", "count"),
    [
        (worlds.Resample, "check", "deterministic", 60),
        (worlds.Resample, "Guided", "noisy", 20),
        (worlds.KDE, "Beam", "rarely noisy", 10),
        (worlds.Observed, "check", "rarely noisy", 40),
        (worlds.Mask, "Guided", "noisy", 15),
        (worlds.Superimpose, "check", "noisy", 20),
    ],
)
def test_false_certificates_are_no_more_common_than_delta(kind, method, noise, count):
    assert not too_many(false_certificates(kind, method, noise, count), count)


def test_the_study_catches_a_certificate_that_peeks(monkeypatch):
    def hasty(test, tally):
        return tally.draws and tally.precision > test.tau

    monkeypatch.setattr(certificate.Test, "certifies", hasty)
    assert too_many(false_certificates(worlds.Resample, "check", "noisy", 20), 20)
