"""Reading the user's images, and building batches in the very same form.

Inside limpet, pixels are always a NumPy array of (height, width, channels).
"""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from limpet.errors import InputError, require
from limpet.values import Value, live

ORIENTATION = 0x0112
"""The EXIF tag by which a model may turn a photograph upright."""


@dataclass(frozen=True)
class Layout(Value):
    """How the user holds an image."""

    container: Literal["array", "tensor", "pil"]
    dtype: str
    channel_axis: int | None
    """None for a 2-D image."""
    mode: str | None = None
    orientation: int | None = None
    device: Any = live()

    @property
    def numpy_dtype(self) -> np.dtype:
        return np.dtype("float32" if self.dtype == "bfloat16" else self.dtype)

    def batch(self, images: Iterable[np.ndarray], count: int, shape: tuple[int, ...]) -> Any:
        """A new batch of `count` images. They are taken one at a time, to spare memory."""
        if self.container == "pil":
            return [self._pil(image) for image in images]
        array = np.empty((count, *self.own_shape(shape)), self.numpy_dtype)
        for index, image in enumerate(images):
            array[index] = self._arranged(image)
        if self.container == "array":
            return array
        torch = require("torch", "vae")
        return torch.from_numpy(array).to(self.device, getattr(torch, self.dtype))

    def own_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The user's shape for an image of this height, width and channels."""
        return self._arranged(np.broadcast_to(0, shape)).shape

    def _arranged(self, pixels: np.ndarray) -> np.ndarray:
        if self.channel_axis is None:
            return pixels[..., 0]
        return np.moveaxis(pixels, -1, self.channel_axis)

    def _pil(self, pixels: np.ndarray) -> Any:
        pil = require("PIL.Image", "image")
        packed = np.packbits(pixels, axis=1) if self.mode == "1" else pixels
        image = pil.frombytes(self.mode, pixels.shape[1::-1], packed.tobytes())
        if self.orientation is not None:
            exif = pil.Exif()
            exif[ORIENTATION] = self.orientation
            image.info["exif"] = exif.tobytes()
        return image


@dataclass(frozen=True, eq=False)
class Picture:
    """One image, read."""

    pixels: np.ndarray
    layout: Layout

    @cached_property
    def extremes(self) -> tuple[float, float]:
        return float(self.pixels.min()), float(self.pixels.max())

    def original(self) -> Any:
        """A copy in the user's own form."""
        return self.layout.batch([self.pixels], 1, self.pixels.shape)[0]


def is_pil(x: Any) -> bool:
    return "PIL.Image" in sys.modules and isinstance(x, sys.modules["PIL.Image"].Image)


def read_image(x: Any, channel_axis: int | None = None) -> Picture:
    """An array, a tensor or a PIL image, checked. The pixels may be a view of `x`."""
    if is_pil(x):
        return _read_pil(x)
    array = _as_numpy(x)
    axis = _channel_axis(array.shape, channel_axis)
    pixels = array[..., None] if axis is None else np.moveaxis(array, axis, -1)
    if hasattr(x, "detach"):
        layout = Layout("tensor", str(x.dtype).removeprefix("torch."), axis, device=x.device)
    else:
        layout = Layout("array", str(array.dtype), axis)
    return _checked(Picture(pixels, layout))


def read_images(xs: Any, channel_axis: int | None = None) -> Iterable[Picture]:
    return (read_image(x, channel_axis) for x in as_batch(xs, channel_axis))


def as_batch(xs: Any, channel_axis: int | None = None) -> Any:
    """`xs` as a sequence of images, or an error if it is only one."""
    shape = getattr(xs, "shape", None)
    one_in_colour = shape is not None and len(shape) == 3
    one_in_colour = one_in_colour and (channel_axis is not None or xs.shape[2] <= 4 < xs.shape[1])
    if one_in_colour or (shape is not None and len(shape) < 3):
        raise InputError(
            f"Expected a batch of images, but shape {tuple(xs.shape)} is not one. Put a single "
            "image in a list, and reshape flat rows to (images, height, width)."
        )
    if isinstance(xs, str | bytes) or not (isinstance(xs, Iterable) or hasattr(xs, "__getitem__")):
        raise InputError(
            f"Expected a batch of images, not one {type(xs).__name__}. Give a list of images, or "
            "an array with one for each row."
        )
    return xs if hasattr(xs, "__len__") and hasattr(xs, "__getitem__") else list(xs)


def _as_numpy(x: Any) -> np.ndarray:
    if isinstance(x, str | os.PathLike):
        raise InputError(f"{x!s:.80} is not an image. Open the file first: PIL.Image.open(path).")
    if hasattr(x, "detach"):
        x = x.detach().cpu()
        return np.asarray(x.float() if str(x.dtype) == "torch.bfloat16" else x)
    if not hasattr(x, "__array__") or np.asarray(x).dtype.kind not in "biuf":
        raise InputError(
            f"A {type(x).__name__} is not an image. Give one array of numbers, tensor or PIL "
            "image. For other inputs, such as a pair of images, see the guide to custom domains."
        )
    return np.asarray(x)


def _read_pil(image: Any) -> Picture:
    orientation = image.getexif().get(ORIENTATION)
    if image.mode in ("P", "PA"):  # a palette need not hold the colours that hide a segment
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    array = np.asarray(image)
    if image.mode == "1":
        array = array.view(np.uint8) > 0  # Pillow stores true as 255
    axis = None if array.ndim == 2 else 2
    layout = Layout("pil", str(array.dtype), axis, image.mode, orientation)
    return _checked(Picture(np.atleast_3d(array), layout))


def _channel_axis(shape: tuple[int, ...], given: int | None) -> int | None:
    if len(shape) not in (2, 3):
        fix = "Reshape it to (height, width)" if len(shape) < 2 else "From a batch, take one: x[0]"
        raise InputError(
            f"One image has 2 or 3 axes, but this has shape {shape}. {fix}. For other inputs, "
            "such as volumes or video, see the guide to custom domains."
        )
    if len(shape) == 2:
        return None
    if given is not None:
        return given % 3
    ends = [axis for axis in (0, 2) if shape[axis] <= 4]
    ends = ends or [axis for axis in (0, 2) if 2 * shape[axis] < min(32, *np.delete(shape, axis))]
    if len(ends) != 1:
        raise InputError(
            f"Shape {shape} does not show which axis holds the channels. Give ImageExplainer "
            "channel_axis=0 or channel_axis=-1."
        )
    return ends[0]


def _checked(picture: Picture) -> Picture:
    if not picture.pixels.size:
        raise InputError("The image is empty: one of its axes has length 0.")
    if picture.pixels.dtype.kind == "f" and not np.isfinite(picture.extremes).all():
        raise InputError(
            "The image has NaN or infinite pixels. Give them a value, as with np.nan_to_num, and "
            "restore them in the model's function if it needs them."
        )
    return picture
