"""Images as a domain."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from limpet.crowd import Crowd
from limpet.domain import Domain, Generator
from limpet.errors import InputError
from limpet.image.album import Album
from limpet.image.generators import Fill, Superimpose
from limpet.image.latent import ImagePoints, PixelNeighbourhood
from limpet.image.layout import Layout, Picture, as_batch, read_image
from limpet.image.moves import LatentMoves
from limpet.image.pixels import Tones
from limpet.image.schema import SegmentSchema, grid
from limpet.image.segments import WANTED, Segmentation, superpixels
from limpet.latent import VAE
from limpet.options import check_count
from limpet.schema import Schema
from limpet.surrogates.moves import Limits

PIL_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


class ImageDomain(Domain):
    name = "images"

    def __init__(
        self,
        data: Any = None,
        segments: Any = None,
        channel_axis: int | None = None,
        *,
        needs_pil: bool = False,
        progress: bool | None = None,
    ) -> None:
        if channel_axis is not None and (
            not isinstance(channel_axis, int | np.integer) or not -3 <= channel_axis < 3
        ):
            raise InputError(
                f"channel_axis cannot be {channel_axis!r}. It counts the axes of one image: give 0 "
                "for channels first, or -1 for channels last."
            )
        self.channel_axis = None if channel_axis is None else int(channel_axis)
        self.album = None if data is None else Album(data, self.channel_axis)
        if segments is None or isinstance(segments, int | np.integer):
            check_count("segments", segments)
            segments = int(segments or WANTED)
        self.shared = not (isinstance(segments, int) or callable(segments))
        """Whether one mask divides every image."""
        self.progress, self._needs_pil = progress, needs_pil
        self._segments: Any = Segmentation.of(segments) if self.shared else segments
        self._points: dict[Hashable, ImagePoints] = {}

    def read(self, x: Any) -> Picture:
        picture = read_image(x, self.channel_axis)
        if self.album:
            self.album.confirm_axes(picture)
        return _as_pil(picture) if self._needs_pil and picture.layout.mode is None else picture

    def split(self, xs: Any) -> Sequence[Any]:
        return list(as_batch(xs, self.channel_axis))

    def crowd(self, xs: Any) -> Crowd:
        return ImageCrowd(self, xs)

    def identity(self) -> Any:
        return self.album and self.album.pixels(), self._segments, self.channel_axis

    def fingerprint(self, instance: Picture) -> bytes:
        pixels = np.ascontiguousarray(instance.pixels)
        return repr(pixels.shape).encode() + hashlib.sha256(pixels.data).digest()

    def default_generator(self, method: str) -> Generator:
        if method == "counterfactuals":
            return VAE()
        return Fill() if self.album is None else Superimpose()

    def confirm(self, schema: Schema, x: Any) -> None:
        if not isinstance(schema, SegmentSchema):
            return
        saved, found = schema.segmentation(), self.segments(self.read(x))
        if saved.ids != found.ids or not np.array_equal(saved.units, found.units):
            raise InputError(
                "The anchor's segments are not the ones that this explainer finds here, so its ids "
                "would mean other places. Give the anchor's own image as x, or its own mask: "
                "ImageExplainer(model, segments=anchor.schema.mask())."
            )

    def tones(self, picture: Picture) -> Tones:
        return Tones.of(picture, *(self.album.extremes(picture) if self.album else ()))

    def segments(self, picture: Picture) -> Segmentation:
        if isinstance(self._segments, int):
            return superpixels(picture.pixels, Tones.of(picture), self._segments)
        found = (
            self._segments if self.shared else Segmentation.of(self._segments(picture.original()))
        )
        if found.units.shape != picture.pixels.shape[:2]:
            raise InputError(
                f"The mask has shape {found.units.shape}, but the image's height and width are "
                f"{picture.pixels.shape[:2]}. Give one id for each pixel, or leave out segments."
            )
        return found

    def points(self, picture: Picture, reduced: bool) -> ImagePoints:
        """Images of this one's form as rows for a VAE, with the networks trained on them."""
        shape = grid(picture.pixels.shape) if reduced else picture.pixels.shape
        key = (
            (shape, picture.layout.mode)
            if reduced
            else (shape, picture.layout, picture.layout.device)
        )
        if key not in self._points:
            self._points[key] = ImagePoints(self, picture, shape)
        return self._points[key]

    def latent_neighbourhood(
        self, vae: VAE, picture: Picture, radius: float | None
    ) -> PixelNeighbourhood:
        return PixelNeighbourhood(self, vae, picture, radius)

    def latent_moves(self, vae: VAE, picture: Picture, limits: Limits) -> LatentMoves:
        return LatentMoves(self, vae, picture, limits)


class ImageCrowd(Crowd):
    domain: ImageDomain

    def confirm_comparable(self) -> None:
        if not self.domain.shared:
            raise InputError(
                "A segment of one image means nothing in another, so reuse and summaries need one "
                "mask for all: ImageExplainer(model, segments=mask)."
            )


def _as_pil(picture: Picture) -> Picture:
    channels = picture.pixels.shape[2]
    if picture.pixels.dtype != np.uint8 or channels not in PIL_MODES:
        raise InputError(
            "A transformers pipeline scales images itself. Give a PIL image, or uint8 with 1, 3 or "
            f"4 channels; this is {picture.layout.dtype} with {channels}."
        )
    layout = Layout("pil", "uint8", None if channels == 1 else 2, PIL_MODES[channels])
    return replace(picture, layout=layout)
