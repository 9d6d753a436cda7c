"""Building batches of variants of one image."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from limpet.image.layout import Picture
from limpet.image.schema import ImageSchema
from limpet.model.requests import Samples, Source
from limpet.schema import Record

BATCH_BYTES = 2**27
BATCH_PIXELS = 2**20
"""A network's own memory grows with pixels, whatever their dtype: 20 images of 224 × 224."""


class ImageSource(Source):
    schema: ImageSchema
    picture: Picture

    def show(self, picture: Picture) -> None:
        """Take `picture` as the instance."""
        pixels = picture.pixels
        self.picture = picture
        self.kin = (picture.layout, picture.layout.device, pixels.shape)
        self.held_bytes = 3 * pixels.nbytes  # with a backdrop and a mask
        fitting = min(BATCH_BYTES // pixels.nbytes, BATCH_PIXELS // pixels[..., 0].size)
        self.batch_size = int(np.clip(fitting, 1, Source.batch_size))

    @abstractmethod
    def images(self, samples: Samples) -> Iterator[np.ndarray]:
        """The pixels of each sample in turn."""

    def inputs(self, samples: Samples) -> Any:
        return self.join([(self, samples)])

    def join(self, parts: Sequence[tuple[Any, Samples]]) -> Any:
        images = chain.from_iterable(source.images(samples) for source, samples in parts)
        count = sum(len(samples) for _, samples in parts)
        return self.picture.layout.batch(images, count, self.picture.pixels.shape)

    def on_reduction(self) -> list[str]:
        """A note if the result's images are smaller than the ones that the model saw."""
        if self.schema.image.step == 1:
            return []
        height, width, _ = self.schema.image.pixels().shape
        return [f"The image is large, so this result keeps its pictures at {height} × {width}."]

    def records(self, samples: Samples) -> tuple[Record, ...]:
        return tuple(map(self.schema.image.record, self.images(samples)))
