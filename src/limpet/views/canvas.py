"""What the plots share. Text drawn here is never read as mathematics."""

from collections.abc import Sequence
from typing import Any

from matplotlib.transforms import blended_transform_factory

from limpet.views.lettering import label

COLOURS = {
    "up": "#3d84dc",
    "down": "#e0713a",
    "unsigned": "#8891a0",
    "good": "#1f9d6b",
    "warn": "#d98a00",
    "bad": "#e5484d",
}
OWN = "limpet"
"""Marks axes that have their figure to themselves."""
LITERAL = {"parse_math": False, "usetex": False}
WIDTH, ROW = 7.2, 0.32
"""In inches."""


def canvas(ax: Any, rows: float, margin: float = 1.7) -> Any:
    """The user's axes, or new ones with room for so many rows and a margin in inches."""
    if ax is None:
        import matplotlib.pyplot as plt

        size = (WIDTH, margin + ROW * max(rows, 1))
        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
        ax.set_gid(OWN)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def name_rows(ax: Any, names: Sequence[str]) -> None:
    """Name the rows of horizontal bars, the first at the top."""
    ax.set_yticks(range(len(names)), list(map(label, names)), **LITERAL)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def write(
    ax: Any, x: float, y: float, text: object, width: int = 36, lines: int = 2, **style: Any
) -> None:
    ax.text(
        x, y, label(text, width, lines), **{"va": "center", "fontsize": "small", **LITERAL, **style}
    )


def headline(ax: Any, title: str, *details: str) -> Any:
    """A title with smaller lines beneath it. In a figure of its own, they span the labels too."""
    alone = ax.get_gid() == OWN
    inches = WIDTH if alone else ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    width = max(24, int(inches * 11))
    small = "\n".join(label(line, int(1.3 * width), 8) for line in details)
    across, left = (ax.figure.transFigure, 0.015) if alone and ax.axison else (ax.transAxes, 0)
    corner = blended_transform_factory(across, ax.transAxes)
    style = {"textcoords": "offset points", "va": "bottom", "fontsize": "small", **LITERAL}
    below = ax.annotate(small, (left, 1), (0, 8), corner, **style)
    points = 1.25 * below.get_fontsize() * len(small.splitlines())
    style = {"fontsize": "medium", "weight": "bold", **LITERAL}
    above = ax.set_title(label(title, width, 6), loc="left", pad=14 + points, **style)
    above.set(x=left, transform=corner + ax.titleOffsetTrans)
    if alone:
        points += 1.25 * above.get_fontsize() * above.get_text().count("\n")
        ax.figure.set_figheight(ax.figure.get_figheight() + points / 72)
    return ax
