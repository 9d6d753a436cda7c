"""The test itself, worked out exactly."""

import numpy as np
import pytest

from limpet.anchors import certificate
from limpet.anchors.certificate import Tally


def chance_of_ever(decides, precision, draws):
    """Look after every single draw, and stop at the first decision."""
    undecided, decided = np.ones(1), 0.0  # by the number of failures
    for count in range(1, draws + 1):
        undecided = np.convolve(undecided, [precision, 1 - precision])
        for failed in np.flatnonzero(undecided > 1e-9).tolist():
            if decides(Tally(count - failed, failed)):
                decided, undecided[failed] = decided + undecided[failed], 0
    return decided


@pytest.mark.parametrize("flawless", [0, 0.5])
@pytest.mark.parametrize(("tau", "delta"), [(0.95, 0.05), (0.8, 0.2)])
def test_neither_verdict_is_wrong_more_often_than_delta(tau, delta, flawless):
    test = certificate.Test(tau, delta, flawless)
    assert delta / 4 < chance_of_ever(test.certifies, tau, 600) <= delta
    assert delta / 10 < chance_of_ever(test.refutes, tau, 600) <= delta
    assert chance_of_ever(test.certifies, 1 - (1 - tau) / 5, 600) > 0.95


@pytest.mark.parametrize("tally", [Tally(200, 0), Tally(990, 10), Tally(90, 10), Tally(0, 5)])
def test_the_lower_bound_is_what_the_draws_would_certify(tally):
    low = certificate.Test(0.95, 0.05).lower_bound(tally)
    assert low <= tally.precision
    assert low == 0 or certificate.Test(low, 0.05).certifies(tally)
    assert not certificate.Test(low + 0.001, 0.05).certifies(tally)
