import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import limpet


def drawn(result):
    """The axes of a result that has been rendered to the end."""
    ax = Figure(dpi=30).add_subplot()
    assert result.plot(ax) is ax
    ax.figure.savefig(io.BytesIO())
    return ax


@pytest.mark.filterwarnings("error")
def test_every_result_has_a_plot_with_a_title(results):
    for name, result in results.items():
        ax = result.plot()
        ax.figure.savefig(io.BytesIO(), dpi=30)
        plt.close(ax.figure)
        assert ax.get_title("left"), name


def test_a_plot_leaves_the_users_figure_as_it_is(results):
    figure, open_before = Figure((9, 3)), plt.get_fignums()
    for name, ax in zip(["certified", "linear"], figure.subfigures(1, 2)):
        results[name].plot(ax.add_subplot())
    figure.savefig(io.BytesIO(), dpi=30)
    assert tuple(figure.get_size_inches()) == (9, 3) and plt.get_fignums() == open_before


def test_an_anchor_draws_its_steps(results):
    anchor = results["certified"]
    precision, coverage = drawn(anchor).containers
    assert list(precision.datavalues) == [step.precision or 0 for step in anchor.steps]
    assert list(coverage.datavalues) == [step.coverage for step in anchor.steps]


@pytest.mark.parametrize("status", ["not_reached", "out_of_budget", "refuted"])
def test_an_unproved_anchor_is_titled_so(results, status):
    assert drawn(results[status]).get_title("left").startswith(("NOT CERTIFIED", "REFUTED"))


def test_a_surrogate_draws_signed_bars(results):
    ax = drawn(results["text surrogate"])
    bars = {name.get_text(): bar.get_width() for name, bar in zip(ax.get_yticklabels(), ax.patches)}
    assert (bars["good"], bars["dull"]) == pytest.approx((0.5, -0.2), abs=0.01)


def test_a_summary_draws_its_coverage(results):
    summary = results["summary"]
    assert list(drawn(summary).lines[0].get_ydata()) == [0, *summary.coverage_curve]


def test_dollars_are_not_mathematics():
    name = r"$\broken{$"
    data = pd.DataFrame({name: np.arange(100.0)})
    explainer = limpet.TabularExplainer(lambda b: np.where(b[name] > 50, name, "no"), data)
    x = data.iloc[55]
    for result in (
        explainer.anchor(x),
        explainer.surrogate(x),
        explainer.surrogate(x, local_model="tree"),
        explainer.counterfactuals(x),
        explainer.anchor_many(data[55:56]),
    ):
        ax = drawn(result)
        assert any(name in text.get_text() for text in [*ax.texts, *ax.get_yticklabels()])
