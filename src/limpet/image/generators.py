"""The two ways to hide a segment."""

from abc import abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from limpet.anchors.space import Space
from limpet.domain import Generator
from limpet.errors import InputError
from limpet.image.album import Album
from limpet.image.layout import Picture
from limpet.image.masking import Backdrops, SegmentNeighbourhood, SegmentSpace
from limpet.image.pixels import Tones, cast, resized, shrunk
from limpet.surrogates.neighbourhood import Neighbourhood

if TYPE_CHECKING:
    from limpet.image.domain import ImageDomain

SHADES = {"black": 0.0, "grey": 0.5, "gray": 0.5, "white": 1.0}
FURTHEST_PAINT = 10
"""A value this many times the image's largest is meant for another scale."""
BLURRED = 1 / 12
"""The blur's standard deviation, as a share of the longer side."""
REMEMBERED_BYTES = 2**24


class Hiding(Generator):
    """Each free segment is hidden with probability one half, or a surrogate's `radius`."""

    domains = ("images",)

    @abstractmethod
    def backdrops(self, domain: "ImageDomain", picture: Picture) -> Backdrops: ...

    def space(self, domain: Any, instance: Any) -> Space:
        return SegmentSpace(domain, instance, self.backdrops(domain, instance))

    def neighbourhood(self, domain: Any, instance: Any, radius: float | None) -> Neighbourhood:
        return SegmentNeighbourhood(domain, instance, self.backdrops(domain, instance), radius)


@dataclass(frozen=True)
class Fill(Hiding):
    """Paints over hidden segments.

    Args:
        colour: A name, as in matplotlib; a value, or one for each channel, on the image's own
            scale; "blur"; or "mean" for each segment's own mean, which leaves a flat area as it is.
    """

    colour: str | float | tuple[float, ...] = "grey"

    def __post_init__(self) -> None:
        colour = self.colour
        if isinstance(colour, str) and (colour in ("blur", "mean") or _shares(colour)):
            return
        values = list(colour) if isinstance(colour, tuple | list | np.ndarray) else [colour]
        if not values or not all(isinstance(v, Real) and np.isfinite(float(v)) for v in values):
            raise InputError(
                f'Fill cannot use {colour!r:.60}. Give a name such as "black", "blur", "mean", '
                "a number, or one for each channel, such as (255, 0, 0)."
            )
        numbers = tuple(map(float, values))
        object.__setattr__(self, "colour", numbers if len(numbers) > 1 else numbers[0])

    def backdrops(self, domain: "ImageDomain", picture: Picture) -> Backdrops:
        pixels = picture.pixels
        if self.colour == "blur":
            return _Painted(_blurred(pixels), "partly blurred images")
        if self.colour == "mean":
            segments = domain.segments(picture)
            means = cast(segments.means(pixels), pixels.dtype)
            return _Painted(segments.spread(means), "images with segments averaged")
        paint = self._paint(pixels, domain.tones(picture))
        name = self.colour if isinstance(self.colour, str) else "over"
        return _Painted(np.tile(paint, (*pixels.shape[:2], 1)), f"images partly painted {name}")

    def _paint(self, pixels: np.ndarray, tones: Tones) -> np.ndarray:
        colours = pixels.shape[2] - tones.alpha
        named = isinstance(self.colour, str)
        given = np.ravel(self.colour)
        if named:
            shares = np.array(_shares(str(self.colour)))
            given = tones.from_unit(shares if colours == 3 else shares.mean(keepdims=True))
        if len(given) not in (1, colours, pixels.shape[2]):
            raise InputError(
                f"Fill has {len(given)} values, but the image has {pixels.shape[2]} channels. Give "
                "one for each, or one for all."
            )
        wanted = np.full(pixels.shape[2], tones.white)  # opaque, unless the colour says otherwise
        wanted[: max(colours, len(given))] = given
        paint = cast(wanted, pixels.dtype)
        rounded = pixels.dtype.kind != "f" and (paint != wanted).any()
        glaring = abs(wanted).max() > FURTHEST_PAINT * max(-tones.black, tones.white)
        if not named and (rounded or (glaring and pixels.dtype.kind == "f")):
            raise InputError(
                f"This image of {pixels.dtype} cannot hold the colour {self.colour}. Give it on "
                f"the image's own scale, from {tones.black:g} to {tones.white:g}."
            )
        return paint


@dataclass(frozen=True)
class Superimpose(Hiding):
    """Shows another image of `data` through the hidden segments, as in the Anchors paper."""

    def backdrops(self, domain: "ImageDomain", picture: Picture) -> Backdrops:
        if domain.album is None:
            raise InputError(
                "Superimpose needs other images. Give ImageExplainer some as data, or use Fill()."
            )
        return _Others(domain.album, picture)


@dataclass(frozen=True, eq=False)
class _Painted(Backdrops):
    backdrop: np.ndarray
    description: str

    def pixels(self, code: int) -> np.ndarray:
        return self.backdrop

    def fixed(self) -> np.ndarray:
        return self.backdrop


class _Others(Backdrops):
    """Never the image itself, which hides nothing and would flatter every rule."""

    description = "images partly overlaid with others"

    def __init__(self, album: Album, picture: Picture) -> None:
        self._album, self._picture = album, picture
        self._differs: dict[int, bool] = {}
        self._remembered: dict[int, np.ndarray] = {}
        if not any(map(self._is_other, range(1, len(album) + 1))):
            raise InputError(
                "data holds no image but the one to explain. Give others, or use generator=Fill()."
            )

    def choose(self, count: int, rng: np.random.Generator) -> np.ndarray:
        codes: list[int] = []
        while len(codes) < count:
            drawn = rng.integers(len(self._album), size=count - len(codes)) + 1
            codes += filter(self._is_other, drawn.tolist())
        return np.array(codes)

    def pixels(self, code: int) -> np.ndarray:
        if code in self._remembered:
            return self._remembered[code]
        pixels = np.ascontiguousarray(self._album.like(self._picture, code - 1))
        if len(self._remembered) < max(4, REMEMBERED_BYTES // pixels.nbytes):
            self._remembered[code] = pixels
        return pixels

    def _is_other(self, code: int) -> bool:
        if code not in self._differs:
            self._differs[code] = not np.array_equal(self.pixels(code), self._picture.pixels)
        return self._differs[code]


def _shares(name: str) -> tuple[float, ...]:
    """A named colour on a scale from 0 to 1, or nothing if there is none."""
    if name in SHADES:
        return (SHADES[name],)
    from matplotlib.colors import is_color_like, to_rgb

    return to_rgb(name) if is_color_like(name) else ()


def _blurred(pixels: np.ndarray) -> np.ndarray:
    from scipy.ndimage import gaussian_filter

    small = shrunk(pixels, 64)
    smooth = gaussian_filter(small, BLURRED * max(small.shape[:2]), axes=(0, 1))
    return resized(smooth, pixels.shape, pixels.dtype)
