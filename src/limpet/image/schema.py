"""What a result remembers of its image.

The schema holds the image once, and a record holds only the pixels that differ from it.
"""

import base64
import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from limpet.errors import InputError
from limpet.image.layout import Layout, Picture, read_images
from limpet.image.pixels import Tones, cast, resized, stretched, stride
from limpet.image.segments import Segmentation, unit_dtype
from limpet.schema import Condition, Record, Rule, Schema
from limpet.values import Value

LARGEST_KEPT = 2**21
"""An image of more bytes than this is kept at a reduced size."""
MOST_UNPACKED = 2**29
MOST_TERMS = 3 * 32 * 32


@dataclass(frozen=True)
class Segment(Condition):
    """This segment keeps its own pixels."""

    segment: int


@dataclass(frozen=True, repr=False)
class Print(Value):
    """The explained image, with every `step`-th row and column."""

    layout: Layout
    tones: Tones
    shape: tuple[int, ...]
    """The full height, width and channels."""
    step: int
    packed: str

    @classmethod
    def of(cls, picture: Picture, tones: Tones) -> Self:
        pixels, step = picture.pixels, 1
        if pixels.nbytes > LARGEST_KEPT:
            step = stride(pixels.shape, max(1, LARGEST_KEPT // 2 // pixels[0, 0].nbytes))
        packed = pack(pixels[::step, ::step].tobytes())
        return cls(picture.layout.detached(), tones, pixels.shape, step, packed)

    def pixels(self) -> np.ndarray:
        size = [math.ceil(length / self.step) for length in self.shape[:2]]
        shape, dtype = (*size, self.shape[2]), self.layout.numpy_dtype
        data = unpack(self.packed, math.prod(shape) * dtype.itemsize)
        return np.frombuffer(data, dtype).reshape(shape)

    def record(self, pixels: np.ndarray) -> str:
        """A full-sized variant of the image."""
        pixels = pixels[:: self.step, :: self.step]
        differs = (pixels != self.pixels()).any(axis=2)
        return pack(differs.tobytes() + pixels[differs].tobytes())

    def restore(self, record: Record) -> np.ndarray:
        pixels = self.pixels().copy()
        data = unpack(record, 2 * pixels.nbytes)
        differs = np.frombuffer(data, bool, pixels[..., 0].size).reshape(pixels.shape[:2])
        patch = np.frombuffer(data, pixels.dtype, offset=differs.size)
        pixels[differs] = patch.reshape(-1, pixels.shape[2])
        return pixels


@dataclass(frozen=True, repr=False)
class ImageSchema(Schema):
    noun = "image"

    image: Print

    def inputs(self, records: Sequence[Record]) -> Any:
        images = map(self.image.restore, records)
        return self.image.layout.batch(images, len(records), self.image.pixels().shape)

    def single(self, record: Record) -> Any:
        return super().single(record) if self.image.step == 1 else None

    def weight_map(self, weights: np.ndarray) -> np.ndarray:
        """A surrogate's weights, one for each pixel that the result keeps."""
        raise NotImplementedError

    def _comparable(self, xs: Any) -> Iterable[np.ndarray | None]:
        """Each image's pixels; None for one of another shape."""
        for picture in read_images(xs, self.image.layout.channel_axis):
            fits = picture.pixels.shape == self.image.shape
            yield cast(picture.pixels, self.image.layout.numpy_dtype) if fits else None

    def _alike(self, xs: Any) -> Iterable[np.ndarray]:
        for pixels in self._comparable(xs):
            if pixels is None:
                height, width, channels = self.image.shape
                raise InputError(
                    f"The surrogate predicts for variants of its own image: {height} × {width} "
                    f"pixels in {channels} channels, laid out as that image was."
                )
            yield pixels


@dataclass(frozen=True, repr=False)
class SegmentSchema(ImageSchema):
    """Another image has a segment only if it has the very same pixels there."""

    ids: tuple[int, ...]
    places: tuple[str, ...]
    digests: tuple[str, ...]
    packed_mask: str
    shared: bool
    """Whether the explainer had one mask for all images, so that an id means one place."""

    @classmethod
    def of(cls, picture: Picture, tones: Tones, segments: Segmentation, shared: bool) -> Self:
        digests = segments.digests(picture.pixels, range(len(segments.ids)))
        mask = pack(segments.units.tobytes())
        return cls(Print.of(picture, tones), segments.ids, segments.places(), digests, mask, shared)

    def segmentation(self) -> Segmentation:
        dtype = np.dtype(unit_dtype(len(self.ids)))
        data = unpack(self.packed_mask, math.prod(self.image.shape[:2]) * dtype.itemsize)
        units = np.frombuffer(data, dtype)
        return Segmentation(self.ids, units.reshape(self.image.shape[:2]))

    def mask(self) -> np.ndarray:
        """The id of each pixel's segment, at full size."""
        return self.segmentation().mask()

    def describe(self, condition: Condition) -> str:
        return f"{self._name(self.ids.index(segment_of(condition)))} is as in this image"

    def describe_among(self, condition: Condition, owner: int) -> str:
        return self.describe(condition).replace("this image", f"image {owner}")

    def caption(self, instance: Record, term: int, name: Any) -> str:
        return self._name(term)

    def applies(self, rule: Rule, xs: Any) -> np.ndarray:
        segments = self.segmentation()
        units = [segments.unit(segment_of(condition)) for condition in rule]
        own = tuple(self.digests[unit] for unit in units)
        met = (p is not None and segments.digests(p, units) == own for p in self._comparable(xs))
        return np.fromiter(met, dtype=bool)

    def terms(self, instance: Record, xs: Any) -> np.ndarray:
        segments, units = self.segmentation(), range(len(self.ids))
        digests = np.array([segments.digests(pixels, units) for pixels in self._alike(xs)], str)
        return np.asarray(digests.reshape(-1, len(units)) == np.array(self.digests), dtype=float)

    def weight_map(self, weights: np.ndarray) -> np.ndarray:
        step = self.image.step
        return np.asarray(weights[self.segmentation().units[::step, ::step]])

    def _name(self, unit: int) -> str:
        return f"segment {self.ids[unit]} ({self.places[unit]})"


@dataclass(frozen=True, repr=False)
class PixelSchema(ImageSchema):
    """A term is one channel of one pixel, or of one cell of a coarser grid in a large image."""

    def terms(self, instance: Record, xs: Any) -> np.ndarray:
        return pixel_terms(self._alike(xs), self.image.shape)

    def caption(self, instance: Record, term: int, name: Any) -> str:
        return ", ".join(f"{axis} {at}" for axis, at in zip(("row", "column", "channel"), name))

    def weight_map(self, weights: np.ndarray) -> np.ndarray:
        cells = weights.reshape(grid(self.image.shape)).sum(axis=2)
        return stretched(cells, self.image.pixels().shape)


def grid(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The image's own shape, or a smaller one that has about `MOST_TERMS` values."""
    step = stride(shape, max(1, MOST_TERMS // shape[2]))
    return (math.ceil(shape[0] / step), math.ceil(shape[1] / step), shape[2])


def pixel_terms(images: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    cells = grid(shape)
    rows = [resized(image, cells, np.dtype(float)) for image in images]
    return np.reshape(rows, (-1, math.prod(cells)))


def segment_of(condition: Condition) -> int:
    if not isinstance(condition, Segment):
        raise InputError(
            f'{condition.to_dict()} is not about an image. Write a condition like {{"segment": 7}}.'
        )
    return condition.segment


def pack(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, level=1)).decode()


def unpack(text: str, most: int) -> bytes:
    """A few bytes can unpack to gigabytes, so stop just past the `most` that are expected."""
    try:
        stream = zlib.decompressobj()
        data = stream.decompress(base64.b64decode(text), min(most, MOST_UNPACKED) + 1)
        if not stream.eof:
            raise ValueError("too long, or cut short")
        return data
    except (zlib.error, ValueError, TypeError) as error:
        raise InputError(
            "An image in this result is damaged. Save it again from the explanation."
        ) from error
