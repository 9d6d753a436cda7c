"""Operations on (height, width, channels) arrays of any dtype and range."""

import math
from dataclasses import dataclass

import numpy as np

from limpet.errors import require
from limpet.image.layout import Picture
from limpet.values import Value

CONVENTIONS = ((0.0, 1.0), (-1.0, 1.0), (0.0, 255.0))


@dataclass(frozen=True)
class Tones(Value):
    """The values of black and white, and whether the last channel is opacity."""

    black: float
    white: float
    alpha: bool = False

    @classmethod
    def of(cls, picture: Picture, *others: float) -> "Tones":
        """From the picture's own values, and any `others` that its kind of image takes."""
        seen = (*picture.extremes, *others)
        pixels, mode = picture.pixels, picture.layout.mode
        if mode is not None and pixels.dtype == np.uint8:
            return cls(0.0, 255.0, alpha=mode.endswith("A"))
        black, white = _span(min(seen), max(seen), pixels.dtype)
        if pixels.shape[2] != 4:
            return cls(black, white)
        # Opacity is mostly all or nothing, and a fourth band, such as infrared, is not.
        last = thinned(pixels, 2**14)[..., 3]
        return cls(black, white, alpha=bool(np.isin(last, (black, white)).mean() > 0.75))

    def to_unit(self, pixels: np.ndarray) -> np.ndarray:
        return (np.asarray(pixels, dtype=float) - self.black) / (self.white - self.black)

    def from_unit(self, values: np.ndarray) -> np.ndarray:
        return self.black + values * (self.white - self.black)


def _span(low: float, high: float, dtype: np.dtype) -> tuple[float, float]:
    """A usual range where the values suggest one: a white image alone would have no grey."""
    if dtype == np.uint8 and high == 0:
        return CONVENTIONS[-1]
    for black, white in CONVENTIONS:
        if black <= low and high <= white and max(high, -low) >= white / 8:
            return black, white
    if low == high:
        low, high = min(low, 0.0), max(high, 0.0)
    return (low, high) if low < high else CONVENTIONS[0]


def leaves_convention(picture: Picture, low: float, high: float) -> bool:
    """Whether values from `low` to `high` are on a usual scale, and the picture is well off it."""
    black, white = _span(low, high, picture.pixels.dtype)
    excess = max(black - picture.extremes[0], picture.extremes[1] - white)
    return (black, white) in CONVENTIONS and excess > (white - black) / 2


def cast(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """`values` as the nearest that the dtype holds."""
    if values.dtype == dtype or dtype.kind == "f":
        return values.astype(dtype, copy=False)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.asarray(np.rint(values.astype(float)).clip(low, high).astype(dtype))


def stride(shape: tuple[int, ...], most: int) -> int:
    """The step between rows and columns that leaves about `most` pixels or fewer."""
    return math.ceil(math.sqrt(shape[0] * shape[1] / most))


def thinned(pixels: np.ndarray, most: int) -> np.ndarray:
    step = stride(pixels.shape, most)
    return pixels[::step, ::step]


def resized(pixels: np.ndarray, size: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """The image at another height and width, smoothly."""
    if pixels.shape[:2] == size[:2]:
        return cast(pixels, dtype)
    pil = require("PIL.Image", "image")
    result = np.empty((*size[:2], pixels.shape[2]), dtype)
    for channel in range(pixels.shape[2]):
        plane = pil.fromarray(pixels[..., channel].astype(np.float32))
        result[..., channel] = cast(np.asarray(plane.resize(size[1::-1], pil.BILINEAR)), dtype)
    return result


def shrunk(pixels: np.ndarray, side: int) -> np.ndarray:
    """The image as floats, with its longer side at most `side`."""
    scale = min(1.0, side / max(pixels.shape[:2]))
    size = tuple(max(1, round(length * scale)) for length in pixels.shape[:2])
    return resized(pixels, size, np.dtype(float))


def stretched(plane: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """A 2-D array at another size, with no new values."""
    rows, columns = (np.arange(new) * old // new for new, old in zip(size, plane.shape))
    return np.asarray(plane[rows].take(columns, axis=1))
