"""Dividing an image into segments."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from limpet.errors import InputError, require
from limpet.image.pixels import Tones, shrunk, stretched

WANTED = 20
WORKING_SIDE = 256
MOST_SEGMENTS = 4096
PLACES = (
    ("top left", "top", "top right"),
    ("left", "centre", "right"),
    ("bottom left", "bottom", "bottom right"),
)


@dataclass(frozen=True, eq=False)
class Segmentation:
    ids: tuple[int, ...]
    """The mask's own ids, in order. A unit is a position in them."""
    units: np.ndarray
    """(height, width): the unit of each pixel."""

    @classmethod
    def of(cls, mask: Any) -> "Segmentation":
        """The user's mask, checked."""
        labels = np.asarray(mask.detach().cpu() if hasattr(mask, "detach") else mask)
        if labels.ndim == 3 and 1 in labels.shape[::2]:
            labels = labels[..., 0] if labels.shape[2] == 1 else labels[0]
        numbers = labels.ndim == 2 and labels.size and labels.dtype.kind in "biuf"
        if not numbers or ((ids := np.unique(labels)) % 1 != 0).any():
            raise InputError(
                "segments must be a mask of shape (height, width) with a whole number for each "
                f"pixel, a function that gives one, or a count; got {labels.dtype} of shape "
                f"{labels.shape}."
            )
        if len(ids) > MOST_SEGMENTS:
            raise InputError(
                f"The mask has {len(ids):,} segments, and the limit is {MOST_SEGMENTS:,}. Use "
                "fewer, or surrogate(x, generator=VAE()) for a weight on every pixel."
            )
        return cls(tuple(map(int, ids)), ids.searchsorted(labels).astype(unit_dtype(len(ids))))

    def mask(self) -> np.ndarray:
        """The id of each pixel's segment."""
        return np.asarray(np.array(self.ids)[self.units])

    def unit(self, segment: Any) -> int:
        if segment not in self.ids:
            listed = ", ".join(map(str, self.ids[:30])) + ", ..." * (len(self.ids) > 30)
            raise InputError(f"This image has no segment {segment!r}. Its segments are {listed}.")
        return self.ids.index(segment)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """A value for each unit, as a value for each pixel."""
        units, lengths = self._runs
        return values[units].repeat(lengths, axis=0).reshape(*self.units.shape, *values.shape[1:])

    def means(self, pixels: np.ndarray) -> np.ndarray:
        """(units, channels)."""
        units = self.units.ravel()
        sums = [np.bincount(units, plane.ravel()) for plane in np.moveaxis(pixels, -1, 0)]
        return np.column_stack(sums) / np.bincount(units)[:, None]

    def places(self) -> tuple[str, ...]:
        """Where each segment lies, in words."""

        def place(box: tuple[slice, slice]) -> str:
            spans = list(zip(box, self.units.shape))
            if all(span.stop - span.start > 0.9 * size for span, size in spans):
                return "across the image"
            row, column = (3 * (span.start + span.stop) // (2 * size) for span, size in spans)
            return PLACES[row][column]

        return tuple(map(place, self._boxes))

    def digests(self, pixels: np.ndarray, units: Iterable[int]) -> tuple[str, ...]:
        """For each of `units`, a text that is equal only where all its pixels are."""
        boxes = ((unit, self._boxes[unit]) for unit in units)
        parts = (pixels[box][self.units[box] == unit] for unit, box in boxes)
        parts = (part + 0.0 if part.dtype.kind == "f" else part for part in parts)  # -0 is 0
        return tuple(hashlib.sha256(part.tobytes()).hexdigest()[:16] for part in parts)

    @cached_property
    def _boxes(self) -> list[tuple[slice, slice]]:
        from scipy.ndimage import find_objects

        return list(find_objects(self.units + 1))

    @cached_property
    def _runs(self) -> tuple[np.ndarray, np.ndarray]:
        """Repeating runs of one unit is many times faster than a look-up for each pixel."""
        flat = self.units.ravel()
        starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
        return flat[starts], np.diff(starts, append=flat.size)


def unit_dtype(count: int) -> np.dtype:
    return np.dtype("u1" if count < 256 else "<u2")


def superpixels(pixels: np.ndarray, tones: Tones, wanted: int = WANTED) -> Segmentation:
    """About so many segments by SLIC. They are found on a small copy, so size costs nothing."""
    slic = require("skimage.segmentation", "image").slic
    small = tones.to_unit(shrunk(pixels, WORKING_SIDE))
    if tones.alpha:
        small = small[..., :-1] * small[..., -1:]
    wanted = int(np.clip(small[..., 0].size // 4, 1, wanted))
    compactness = 20 if small.shape[2] == 3 else 0.3 * np.sqrt(small.shape[2])
    # On fine texture SLIC's pieces fall apart and merge into a few; rounder ones do not.
    for rounder in (1, 3, 10, 100):
        labels = slic(small, wanted, compactness * rounder, sigma=max(small.shape[:2]) / 256)
        if np.bincount(labels.ravel()).max() <= 4 * labels.size / wanted:
            break
    found = Segmentation.of(labels)
    return Segmentation(found.ids, stretched(found.units, pixels.shape))
