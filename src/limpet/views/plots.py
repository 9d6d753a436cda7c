"""Results drawn with matplotlib, in the colours of the user's style where they can be."""

from functools import singledispatch
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from limpet.anchors import wording as anchor_wording
from limpet.anchors.result import Anchor
from limpet.batches.result import Batch
from limpet.image.schema import ImageSchema
from limpet.summaries import wording as summary_wording
from limpet.summaries.result import Summary
from limpet.surrogates import wording as surrogate_wording
from limpet.surrogates.counterfactual_result import Counterfactuals
from limpet.surrogates.result import Surrogate
from limpet.surrogates.wording import figure
from limpet.views import charts, images
from limpet.views.canvas import COLOURS, canvas, headline, name_rows, write
from limpet.views.lettering import counted
from limpet.views.overview import reliance

MOST_WAYS, MOST_CHANGES, MOST_LINES = 8, 4, 12


def plot(result: Any, ax: Any = None) -> Any:
    """Draw a result, on `ax` if given, and return the axes."""
    single = isinstance(result, Anchor | Surrogate | Counterfactuals)
    if single and isinstance(result.schema, ImageSchema):
        return images.plot(result, ax)
    return _draw(result, ax)


@singledispatch
def _draw(result: Any, ax: Any) -> Any:
    """A result that has no chart, such as a failure, shows its words."""
    ax = canvas(ax, 0, margin=0.7)
    ax.set_axis_off()
    return headline(ax, *str(result).splitlines()[:MOST_LINES])


@_draw.register
def _anchor(anchor: Anchor, ax: Any) -> Any:
    stages, asked = charts.stages(anchor), anchor.settings.precision
    ax, rows = canvas(ax, 1.3 * len(stages)), np.arange(len(stages))
    colour = {"certified": "good", "refuted": "bad"}.get(anchor.status, "warn")
    proof = {"color": COLOURS[colour], "hatch": None if anchor.certified else "///"}
    precisions, coverages = [s.precision or 0 for s in stages], [s.coverage for s in stages]
    precise = ax.barh(rows - 0.19, precisions, 0.34, label="Precision", **proof)
    wide = ax.barh(rows + 0.19, coverages, 0.34, label="Coverage", color=COLOURS["unsigned"])
    ground = {"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 0.5}
    notes = {"padding": 4, "fontsize": "small", "bbox": ground}
    ax.bar_label(precise, [stage.measured for stage in stages], **notes)
    ax.bar_label(wide, list(map(anchor_wording.percent, coverages)), **notes)
    goal = {"color": mpl.rcParams["text.color"], "lw": 1, "ls": ":", "zorder": 1.5}
    ax.axvline(asked, label="Precision asked for", **goal)
    name_rows(ax, [f"{stage.joiner} {stage.text}" for stage in stages])
    ax.set(xlim=(0, 1.14), xticks=np.linspace(0, 1, 5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 2.2}
    ax.legend(ncols=3, frameon=False, fontsize="small", **place)
    lead = f"This rule says that {anchor_wording.outcome(anchor)}."
    if not anchor.steps:
        (lead,) = anchor_wording.rule_lines(anchor)
    verdict, *rest = anchor_wording.claim(anchor)
    lines = [lead, verdict] if anchor.certified else [verdict, lead]
    return headline(ax, *lines, *rest, *anchor.notes)


@_draw.register
def _surrogate(surrogate: Surrogate, ax: Any) -> Any:
    root = charts.tree(surrogate)
    ax, legend = _tree(root, surrogate, ax) if root else _weights(surrogate, ax)
    heading = surrogate_wording.heading(surrogate).removesuffix(":")
    return headline(ax, heading, surrogate_wording.claim(surrogate)[-1], *surrogate.notes, legend)


def _weights(surrogate: Surrogate, ax: Any) -> tuple[Any, str]:
    """The axes, and how to read them."""
    bars = charts.Bars.of(surrogate)
    ax, ink = canvas(ax, len(bars.shown)), mpl.rcParams["text.color"]
    for row, bar in enumerate(bars.shown):
        errors = {"xerr": bar.error or None, "error_kw": {"ecolor": ink, "lw": 1, "capsize": 2}}
        ax.barh(row, bar.weight, 0.62, color=COLOURS[bar.tone], **errors)
        write(ax, 1.02, row, bar.figure, transform=ax.get_yaxis_transform())
    name_rows(ax, [bar.caption for bar in bars.shown] or ["Every weight is 0"])
    low, high = bars.limits()
    ax.set_xlim(low - 0.03 * (high - low), high + 0.03 * (high - low))
    ax.axvline(0, color=COLOURS["unsigned"], lw=0.8)
    ax.locator_params(axis="x", nbins=6)
    ax.set_xlabel("Weight")
    legend = surrogate_wording.legend(surrogate)
    legend += " Whiskers are one standard error." * any(bar.error for bar in bars.shown)
    legend += f" {counted(bars.left_out, 'smaller weight')} not shown." * bool(bars.left_out)
    return ax, legend


def _tree(root: charts.Branch, surrogate: Surrogate, ax: Any) -> tuple[Any, str]:
    """From the root at the left to the leaves at the right, each condition on its branch."""
    leaves, depth = list(root.leaves()), root.depth
    ax, rows = canvas(ax, 1.3 * len(leaves)), iter(range(len(leaves)))

    def grow(node: charts.Branch, level: int) -> float:
        places = [grow(child, level + 1) for child in node.children]
        row = float(np.mean(places)) if places else next(rows)
        for child, place in zip(node.children, places):
            end = level + 1 if child.children else depth
            style = {"lw": 2, "zorder": 3} if child.own else {"lw": 1}
            colour = COLOURS["up" if child.own else "unsigned"]
            ax.plot([level, level, end], [row, place, place], color=colour, **style)
            write(ax, level + 0.04, place - 0.06, child.text, width=72 // depth, va="bottom")
        if not places:
            score = f"{figure(node.value)} ({node.share:.0%})"
            write(ax, depth + 0.04, row, score, weight="bold" if node.own else "normal")
        return row

    grow(root, 0)
    ax.set(xlim=(-0.02, depth * 1.2), ylim=(len(leaves) - 0.6, -0.9), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    key = "Leaves give the score and the share of neighbours."
    return ax, f"{key} Blue is the path of this {surrogate.schema.noun}."


@_draw.register
def _counterfactuals(result: Counterfactuals, ax: Any) -> Any:
    """One line for each way: its changes, and the prediction that they lead to."""
    shown = result.found[:MOST_WAYS]
    heights = [min(len(one.changes), MOST_CHANGES + 1) + 0.9 for one in shown]
    ax, top = canvas(ax, 0.8 * sum(heights), margin=0.7), 0.0
    for number, (one, height) in enumerate(zip(shown, heights), start=1):
        lines = [change.text for change in one.changes]
        if len(lines) > MOST_CHANGES + 1:
            lines[MOST_CHANGES:] = [f"and {len(lines) - MOST_CHANGES:,} more changes"]
        ax.axhline(top, color=COLOURS["unsigned"], lw=0.5)
        write(ax, 0, top + 0.95, number, weight="bold")
        for row, line in enumerate(lines):
            write(ax, 0.04, top + 0.95 + row, line, width=64, lines=1)
        outcome: Any = {"ha": "right", "weight": "bold", "color": COLOURS["up"]}
        write(ax, 1, top + 0.95, f"predicts {one.prediction_name}", width=24, **outcome)
        top += height
    ax.set(xlim=(0, 1), ylim=(max(top, 1), -0.1))
    ax.set_axis_off()
    lines = [result.premise(), result.verdict()][:: 1 if result.status == "found" else -1]
    cut = [f"The first {len(shown)} are shown."] * (len(result.found) > len(shown))
    return headline(ax, *lines, *cut, *result.notes)


@_draw.register
def _summary(summary: Summary, ax: Any) -> Any:
    ax, curve = canvas(ax, 7), (0, *summary.coverage_curve)
    ax.plot(curve, color=COLOURS["up"], marker="o", markersize=4, clip_on=False)
    ax.fill_between(range(len(curve)), curve, color=COLOURS["up"], alpha=0.12, lw=0)
    picked = "Rules" if summary.method == "anchor" else "Surrogates"
    ax.set(xlim=(0, max(1, len(summary.picked))), ylim=(0, 1), ylabel="Coverage")
    ax.set_xlabel(f"{picked}, in the order picked")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="y", alpha=0.3)
    remarks = [*summary_wording.remarks(summary), *summary.notes]
    if len(remarks) > MOST_LINES:
        remarks[MOST_LINES:] = ["More remarks are left out: print the summary to read them."]
    return headline(ax, summary_wording.headline(summary), *remarks)


@_draw.register
def _batch(batch: Batch, ax: Any) -> Any:
    features = reliance(batch)
    ax = canvas(ax, len(features.shown))
    if not features.shown:
        ax.set_axis_off()
        return headline(ax, repr(batch), "There are no features to compare.")
    names, amounts, texts = zip(*features.shown)
    bars = ax.barh(range(len(names)), amounts, 0.62, color=COLOURS["up"])
    ax.bar_label(bars, texts, padding=4, fontsize="small")
    name_rows(ax, names)
    ax.set(xticks=[], xmargin=0.12)
    ax.spines["bottom"].set_visible(False)
    cut = f" {counted(features.left_out, 'more feature')} not shown." * bool(features.left_out)
    return headline(ax, repr(batch), f"For each feature: {features.measure.lower()}.{cut}")
