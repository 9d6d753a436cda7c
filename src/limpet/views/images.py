"""Results on images, drawn with matplotlib: two large panels, and rows of small ones beneath."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from limpet.anchors.result import Anchor
from limpet.anchors.wording import outcome, percent
from limpet.image.schema import ImageSchema, Print, SegmentSchema, segment_of
from limpet.results import printable
from limpet.schema import Record
from limpet.surrogates.counterfactual_result import Counterfactuals
from limpet.surrogates.linear import LinearFit
from limpet.surrogates.result import Surrogate
from limpet.surrogates.wording import heading

WIDTH = 6.4
"""In inches, like every length here."""
CAPTION, GAP = 0.28, 0.08
COLUMNS = 5
MOST_NUMBERED = 30
OUTLINE = {"colors": "#ffd400", "linewidths": 1}
FINE_OUTLINE = {"colors": "#444444", "linewidths": 0.4}
SIGNED = "RdBu"


@dataclass
class Panel:
    """A picture in RGB, and what is drawn over it."""

    rgb: np.ndarray
    caption: str = ""
    signed: np.ndarray | None = None
    scale: bool = False
    """Whether a colour bar gives the values of `signed`."""
    outlined: dict[int, np.ndarray] = field(default_factory=dict)
    """Which pixels each numbered segment has."""


@dataclass
class Sheet:
    title: str
    large: list[Panel]
    rows: list[list[Panel]]


def plot(result: Any, ax: Any = None) -> Any:
    """Draw an anchor, a surrogate or counterfactuals of an image, and return the axes."""
    sheet = _sheet(result)
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=size(result), layout="constrained").add_subplot()
    ax.set_axis_off()
    title = "\n".join(textwrap.fill(printable(line), 76) for line in sheet.title.split("\n", 1))
    ax.set_title(title, loc="left", fontsize="medium", parse_math=False)
    rows = _arranged(sheet)
    top = total = sum(height + CAPTION for _, _, height in rows)
    for panels, width, height in rows:
        top -= height + CAPTION
        for index, panel in enumerate(panels):
            box = (index * width / WIDTH, top / total, (width - GAP) / WIDTH, height / total)
            _draw(panel, ax.inset_axes(box, anchor="NW"))
    return ax


def size(result: Any) -> tuple[float, float]:
    """The width and height of a figure that suits the result."""
    return WIDTH, 0.5 + sum(height + CAPTION for _, _, height in _arranged(_sheet(result)))


def _arranged(sheet: Sheet) -> list[tuple[list[Panel], float, float]]:
    """Each row of panels, with the width and height of one."""
    height, width = sheet.large[0].rgb.shape[:2]
    large, small = WIDTH / 2 - 4 * GAP, WIDTH / COLUMNS
    rows = [(sheet.large, large), *((row, small) for row in sheet.rows if row)]
    return [(row, side, (side - GAP) * np.clip(height / width, 0.2, 1.2)) for row, side in rows]


@singledispatch
def _sheet(result: Any) -> Sheet:
    raise TypeError(f"A {type(result).__name__} has no picture.")


@_sheet.register
def _anchor(anchor: Anchor) -> Sheet:
    image = _print(anchor)
    own, outlined = (
        _rgb(image, anchor.instance),
        _segments(anchor, map(segment_of, anchor.conditions)),
    )
    kept = np.any([np.zeros(own.shape[:2], bool), *outlined.values()], axis=0)
    faded = np.where(kept[..., None], own, 0.2 * own + 0.45)
    verdict = {"certified": "Certified", "refuted": "REFUTED"}.get(anchor.status, "NOT CERTIFIED")
    measured = "" if anchor.precision is None else f" (measured {percent(anchor.precision)})"
    given = "With these segments kept" if outlined else "With no segment kept"
    return Sheet(
        f"{given}, {outcome(anchor)}\n{verdict} at {percent(anchor.settings.precision)}{measured}",
        [Panel(own, "Image"), Panel(faded, "Anchor", outlined=outlined)],
        [
            _row(image, anchor.example_records, "Examples: the prediction holds"),
            _row(image, anchor.exception_records, "Exceptions: the prediction changes"),
        ],
    )


@_sheet.register
def _surrogate(surrogate: Surrogate) -> Sheet:
    image, r2 = _print(surrogate), surrogate.fidelity.r2
    own = _rgb(image, surrogate.instance)
    fitted = "Fitted" if surrogate.converged else "NOT CONVERGED: fitted"
    fitted += f" on {surrogate.draws:,} {surrogate.distribution}"
    fitted += "" if np.isnan(r2) else f"; R² {r2:.2f}"
    # The terms of a user's transform have no place in the image.
    maps = [] if surrogate.settings.transform else [_weights(surrogate, own)]
    return Sheet(
        f"{heading(surrogate).removesuffix(':')}\n{fitted}",
        [Panel(own, "Image"), *maps],
        [
            _row(image, surrogate.favourable_records, "Favourable: the highest scores"),
            _row(image, surrogate.unfavourable_records, "Unfavourable: the lowest scores"),
        ],
    )


def _weights(surrogate: Surrogate, own: np.ndarray) -> Panel:
    schema = surrogate.schema
    assert isinstance(schema, ImageSchema)
    weights = schema.weight_map(np.array(surrogate.fit.weights))
    panel = Panel(own, "Lighter raises it in blue, lowers it in red", weights, scale=True)
    if isinstance(schema, SegmentSchema):
        panel.caption = "Blue segments raise it, red ones lower it"
        panel.outlined = _segments(
            surrogate, schema.ids if len(schema.ids) <= MOST_NUMBERED else ()
        )
    if not isinstance(surrogate.fit, LinearFit):
        panel.caption = "Importance"
    return panel


@_sheet.register
def _counterfactuals(result: Counterfactuals) -> Sheet:
    image, shown = _print(result), result.found[:COLUMNS]
    own = _rgb(image, result.instance)
    found = [_rgb(image, one.record) for one in shown]
    captions = [textwrap.shorten(one.prediction_name, 16, placeholder="…") for one in shown]
    changes = [Panel(own, signed=(rgb - own).mean(axis=2)) for rgb in found]
    if changes:
        changes[0].caption = "Changes: blue is lighter, and red darker"
    return Sheet(
        f"{result.premise()}\n{result.verdict().removesuffix(':')}",
        [Panel(own, "Image"), *(Panel(rgb, "Smallest change found") for rgb in found[:1])],
        [[Panel(rgb, f"→ {caption}") for rgb, caption in zip(found, captions)], changes],
    )


def _print(result: Any) -> Print:
    image: Print = result.schema.image
    return image


def _row(image: Print, records: Sequence[Record], caption: str) -> list[Panel]:
    panels = [Panel(_rgb(image, record)) for record in records[:COLUMNS]]
    if panels:
        panels[0].caption = caption
    return panels


def _segments(result: Any, ids: Any) -> dict[int, np.ndarray]:
    schema: SegmentSchema = result.schema
    segments, step = schema.segmentation(), schema.image.step
    return {each: segments.units[::step, ::step] == segments.unit(each) for each in ids}


def _rgb(image: Print, record: Record) -> np.ndarray:
    """A record as it is displayed. Channels that are not red, green and blue are averaged."""
    shades = image.tones.to_unit(image.restore(record)).clip(0, 1)
    if image.layout.mode == "CMYK":
        return np.asarray((1 - shades[..., :3]) * (1 - shades[..., 3:]))
    if image.tones.alpha:
        shades = 1 - (1 - shades[..., :-1]) * shades[..., -1:]
    return shades if shades.shape[2] == 3 else shades.mean(axis=2, keepdims=True).repeat(3, axis=2)


def _draw(panel: Panel, ax: Any) -> None:
    ax.set_axis_off()
    ax.set_title(printable(panel.caption), loc="left", fontsize="small", pad=3, parse_math=False)
    if panel.signed is None:
        ax.imshow(panel.rgb)
    else:
        _draw_signed(panel, panel.signed, ax)
    style: Any = OUTLINE if panel.signed is None else FINE_OUTLINE
    for segment, inside in panel.outlined.items():
        ax.add_collection(LineCollection(_edges(inside), **style), autolim=False)
        if len(panel.outlined) <= MOST_NUMBERED and inside.any():
            halo = withStroke(linewidth=2, foreground="black")
            text = ax.text(*_middle(inside), segment, color="white", ha="center", va="center")
            text.set(path_effects=[halo], fontsize="small")


def _draw_signed(panel: Panel, values: np.ndarray, ax: Any) -> None:
    """Colours centred on zero, with the image faintly through them."""
    limit = abs(values).max() or 1
    drawn = ax.imshow(values, cmap=SIGNED, vmin=-limit, vmax=limit)
    grey = panel.rgb.mean(axis=2)
    # Ink is whatever differs from the ground, be that black or white.
    ink = abs(grey - np.median(grey)) if not panel.outlined else 1 - grey
    ax.imshow(np.dstack([np.zeros_like(panel.rgb), (0.45 if panel.outlined else 0.15) * ink]))
    if panel.scale:
        bar = ax.figure.colorbar(drawn, cax=ax.inset_axes((1.02, 0, 0.035, 1)), format="%.2g")
        bar.ax.tick_params(labelsize="x-small")


def _edges(inside: np.ndarray) -> Any:
    """The sides of pixels that lie between a segment and the rest, as (x, y) pairs of ends."""
    padded = np.pad(inside, 1)
    across = np.argwhere(padded[1:, 1:-1] != padded[:-1, 1:-1])[:, None, ::-1] + [[0, 0], [1, 0]]
    down = np.argwhere(padded[1:-1, 1:] != padded[1:-1, :-1])[:, None, ::-1] + [[0, 0], [0, 1]]
    return np.concatenate([across, down]) - 0.5


def _middle(inside: np.ndarray) -> tuple[int, int]:
    """The (x, y) deepest in a segment. Its centroid can lie outside it."""
    from scipy.ndimage import distance_transform_edt

    depth = distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return int(column), int(row)
