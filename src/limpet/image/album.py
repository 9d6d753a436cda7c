"""The user's typical images, read only when they are needed."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from limpet.errors import InputError
from limpet.image.layout import Picture, as_batch, is_pil, read_image
from limpet.image.pixels import leaves_convention, resized
from limpet.model.adapters import is_instance

SURVEYED = 64
"""How many images tell the range of the data."""
NORMALISED, FURTHEST_RANGES = 3, 50
"""Values up to 3 beside ones 50 times as large mean that only one side was normalised."""
WITHOUT_LABELS = "If a dataset has labels, give only the images: [item[0] for item in dataset]."


class Album:
    def __init__(self, images: Any, channel_axis: int | None) -> None:
        if is_instance(images, "torch.utils.data", "DataLoader"):
            raise InputError(f"data cannot be a DataLoader. Give its .dataset. {WITHOUT_LABELS}")
        self._images, self._channel_axis = as_batch(images, channel_axis), channel_axis
        if not len(self):
            raise InputError("data has no images. Give some, or leave it out.")
        if isinstance(first := self._images[0], tuple):
            raise InputError(f"data must hold images, but its items are tuples. {WITHOUT_LABELS}")
        self._layout = read_image(first, channel_axis).layout

    def __len__(self) -> int:
        return len(self._images)

    def pixels(self) -> Iterator[np.ndarray]:
        return (read_image(self._images[i], self._channel_axis).pixels for i in range(len(self)))

    def like(self, picture: Picture, index: int) -> np.ndarray:
        """One of the images, with the picture's size, channels and dtype."""
        pixels = self._read(index, picture).pixels
        if pixels.shape[2] != picture.pixels.shape[2]:
            raise InputError(
                f"The image has {picture.pixels.shape[2]} channels, but image {index} of data has "
                f"{pixels.shape[2]}. Give data in the same form as the images to explain."
            )
        return resized(pixels, picture.pixels.shape, picture.pixels.dtype)

    def confirm_axes(self, picture: Picture) -> None:
        """A model of images with a channel axis may misread a batch that has none."""
        axis, own = self._layout.channel_axis, picture.layout
        if own.channel_axis is None and axis is not None and not (own.mode or self._layout.mode):
            raise InputError(
                "The images of data have an axis for channels, and this one has none. Give both "
                f"as the model takes them, such as x[{'..., ' * (axis > 0)}None]."
            )

    def extremes(self, picture: Picture) -> tuple[float, float]:
        """The lowest and highest values, which must be on the picture's scale."""
        low, high = self._extremes
        small, large = sorted(max(map(abs, pair)) for pair in (picture.extremes, (low, high)))
        own_low, own_high = picture.extremes
        floats = "f" in (self._layout.numpy_dtype.kind, picture.pixels.dtype.kind)
        telling = floats and own_low < own_high and low < high
        apart = small <= NORMALISED and large > FURTHEST_RANGES * small
        if telling and (apart or leaves_convention(picture, low, high)):
            raise InputError(
                f"The image runs from {own_low:g} to {own_high:g}, but data from {low:g} to "
                f"{high:g}. Give both on the scale that the model takes."
            )
        return low, high

    @cached_property
    def _extremes(self) -> tuple[float, float]:
        indices = np.unique(np.linspace(0, len(self) - 1, SURVEYED, dtype=int))
        seen = [read_image(self._images[int(i)], self._channel_axis).extremes for i in indices]
        return float(np.min(seen)), float(np.max(seen))

    def _read(self, index: int, picture: Picture) -> Picture:
        image, mode = self._images[int(index)], picture.layout.mode
        if is_pil(image) and mode and image.mode != mode:
            image = image.convert(mode)
        return read_image(image, self._channel_axis)
