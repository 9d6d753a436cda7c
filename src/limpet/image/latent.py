"""Images near one image, through a VAE. A sample is a step from the image's own code."""

import math
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from limpet.errors import InputError
from limpet.image.album import Album
from limpet.image.layout import Picture, read_images
from limpet.image.pixels import Tones, cast, resized
from limpet.image.schema import PixelSchema, Print, grid, pixel_terms
from limpet.image.source import ImageSource
from limpet.latent import VAE, Points
from limpet.model.requests import Samples
from limpet.streams import Streams
from limpet.surrogates.neighbourhood import Neighbourhood

if TYPE_CHECKING:
    from limpet.image.domain import ImageDomain

RADIUS = 1.5
MOST_TRAINING_IMAGES = 20_000
DECODED_AT_ONCE = 64
FLOAT = np.dtype("float32")


class ImagePoints(Points):
    """Images of one form, as rows of values at the given shape."""

    pixels = True

    def __init__(self, domain: "ImageDomain", like: Picture, shape: tuple[int, ...]) -> None:
        super().__init__(math.prod(shape), domain.random_state, domain.progress)
        self.album: Album | None = domain.album
        self.layout, self.shape = like.layout, shape

    def training(self) -> np.ndarray:
        if self.album is None or len(self.album) < 2:
            raise InputError(
                "The VAE learns from typical images. Give ImageExplainer some as data, or give "
                "generator=VAE(encoder=..., decoder=...) or VAE.load(path)."
            )
        return self.typical(MOST_TRAINING_IMAGES)

    def typical(self, most: int) -> np.ndarray:
        """Up to `most` images of the data."""
        if self.album is None:
            return np.empty((0, self.columns), FLOAT)
        order = Streams(self.random_state)("images").permutation(len(self.album))
        like = Picture(np.empty(self.shape, FLOAT), self.layout)
        return np.array([self.album.like(like, index).ravel() for index in order[:most]])

    def to_batch(self, points: np.ndarray) -> Any:
        images = (cast(row.reshape(self.shape), self.layout.numpy_dtype) for row in points)
        return self.layout.batch(images, len(points), self.shape)

    def from_batch(self, batch: Any) -> np.ndarray:
        if getattr(batch, "ndim", 0) in (2, 3, 4) and math.prod(batch.shape[1:]) == self.columns:
            own = self.layout.own_shape(self.shape)
            if batch.ndim == 2 or self.shape[2] == 1:  # flat or grey: there is one way to read it
                batch = batch.reshape(-1, *own)
        images = [picture.pixels for picture in read_images(batch, self.layout.channel_axis)]
        if images[0].shape != self.shape:
            raise InputError(
                f"The decoder must return images of shape {self.layout.own_shape(self.shape)}, "
                f"as the one explained; it returned {np.shape(batch[0])}."
            )
        return np.array(images, FLOAT).reshape(len(images), -1)


class Decoded(ImageSource):
    """A step changes the image as it changes the image's reconstruction. So small steps stay
    near the image itself, with the detail that the VAE loses."""

    def __init__(self, domain: "ImageDomain", vae: VAE, picture: Picture) -> None:
        self.show(picture)
        self.tones: Tones = domain.tones(picture)
        self.schema = PixelSchema(Print.of(picture, self.tones))
        self.points = domain.points(picture, reduced=vae.encoder is None)
        self.coder = vae.coder(self.points)
        self.own = resized(picture.pixels, self.points.shape, FLOAT).reshape(1, -1)
        self.code = self.coder.encode(self.own)
        self.instance = np.zeros_like(self.code)

    def images(self, samples: Samples) -> Iterator[np.ndarray]:
        pixels, tones = self.picture.pixels, self.tones
        for step, change in zip(samples, self.changes_of(samples)):
            if not step.any():
                yield pixels
                continue
            image = pixels + resized(change.reshape(self.points.shape), pixels.shape, FLOAT)
            yield cast(image.clip(tones.black, tones.white, out=image), pixels.dtype)

    def changes_of(self, steps: Samples) -> Iterator[np.ndarray]:
        """What each step adds to the image, as a row at the VAE's own size."""
        lost = self.own - self._reconstruction
        size = min(DECODED_AT_ONCE, self.batch_size)
        for start in range(0, len(steps), size):
            moved = (
                self.coder.decode(self.code + steps[start : start + size]) - self._reconstruction
            )
            # Where a stroke has come or gone, its old detail would be left as a ghost.
            gone = (3 * abs(moved) / (self.tones.white - self.tones.black)).clip(max=1)
            yield from moved - gone * lost

    @cached_property
    def _reconstruction(self) -> np.ndarray:
        return self.coder.decode(self.code)


class PixelNeighbourhood(Decoded, Neighbourhood):
    """Steps of up to `radius` along each axis of the code, as in MeLIME."""

    distribution = "nearby images from the VAE"
    mini_batch = 128
    one_scale = True
    tolerance = 0.1

    def __init__(
        self, domain: "ImageDomain", vae: VAE, picture: Picture, radius: float | None
    ) -> None:
        super().__init__(domain, vae, picture)
        self.radius = radius or RADIUS
        height, width, channels = grid(picture.pixels.shape)
        axes = (height, width) if channels == 1 else (height, width, channels)
        self.names: tuple[Hashable, ...] = tuple(np.ndindex(axes))
        self.binary = np.zeros(len(self.names), dtype=bool)

    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        steps = rng.uniform(-self.radius, self.radius, (count, self.code.shape[1]))
        steps[1::2] = -steps[: count - 1 : 2]
        return steps

    def terms(self, samples: Samples) -> np.ndarray:
        return pixel_terms(self.images(samples), self.picture.pixels.shape)

    def isolated(self, units: np.ndarray, rng: np.random.Generator) -> Samples:
        raise InputError(
            "The VAE moves many pixels together, so it cannot change one alone. Use "
            'local_model="linear", or a generator that hides segments.'
        )

    def notes(self) -> list[str]:
        cells = grid(self.picture.pixels.shape)
        if cells == self.picture.pixels.shape:
            return []
        pooled = f"A weight is for one cell of a {cells[0]} × {cells[1]} grid over the image."
        return [pooled, *self.on_reduction()]
