"""Images in which each segment is kept or hidden."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from limpet.image.balanced import balanced_masks
from limpet.image.layout import Picture
from limpet.image.schema import Segment, SegmentSchema, segment_of
from limpet.image.source import ImageSource
from limpet.masks import KEPT, Masked, MaskNeighbourhood, MaskSpace
from limpet.model.requests import Samples
from limpet.schema import Condition, Rule

if TYPE_CHECKING:
    from limpet.image.domain import ImageDomain


class Backdrops(ABC):
    """What shows where segments are hidden: one whole image for each sample."""

    description: str

    def choose(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The code of each sample's backdrop, from 1."""
        return np.ones(count, dtype=int)

    @abstractmethod
    def pixels(self, code: int) -> np.ndarray: ...

    def fixed(self) -> np.ndarray | None:
        """The backdrop, where there is only one."""
        return None


class Hidden(ImageSource, Masked):
    """What anchors and surrogates on segments share."""

    distribution: str

    def divide(self, domain: "ImageDomain", picture: Picture, backdrops: Backdrops) -> None:
        self.show(picture)
        self.segments, self.backdrops = domain.segments(picture), backdrops
        self.schema = SegmentSchema.of(picture, domain.tones(picture), self.segments, domain.shared)
        self.distribution = backdrops.description

    def replacements(self, count: int, rng: np.random.Generator) -> Samples:
        codes = self.backdrops.choose(count, rng).astype(np.int32)
        return codes[:, None].repeat(len(self.segments.ids), axis=1)

    def images(self, samples: Samples) -> Iterator[np.ndarray]:
        own = self.picture.pixels
        for sample in samples:
            image = own.copy()
            if sample.any():
                hidden = self.segments.spread(sample != KEPT)
                np.copyto(_whole(image), _whole(self.backdrops.pixels(sample.max())), where=hidden)
            yield image

    def blind_spots(self) -> list[str]:
        """A note on the segments that hiding leaves as they were."""
        backdrop, schema = self.backdrops.fixed(), self.schema
        if backdrop is None:
            return []
        step, to_unit = schema.image.step, schema.image.tones.to_unit
        change = abs(to_unit(backdrop[::step, ::step]) - to_unit(schema.image.pixels())).max(axis=2)
        units = self.segments.units[::step, ::step]
        unseen = [self.segments.ids[unit] for unit in np.setdiff1d(units, units[change > 0.02])]
        if not unseen:
            return []
        listed = ", ".join(map(str, unseen[:10])) + " and others" * (len(unseen) > 10)
        return [
            f"Hiding barely changes segment{'s' * (len(unseen) > 1)} {listed}, so the model may "
            "rely on what is there unnoticed. Try a Fill of another colour."
        ]


def _whole(pixels: np.ndarray) -> np.ndarray:
    """A view with each pixel as one item, which a masked copy moves several times faster."""
    return pixels.view(f"V{pixels.itemsize * pixels.shape[2]}")[..., 0]


class SegmentSpace(Hidden, MaskSpace):
    population = "such images"
    other_generators = "a Fill of another colour, or Superimpose() with data of other classes"

    def __init__(self, domain: "ImageDomain", picture: Picture, backdrops: Backdrops) -> None:
        self.divide(domain, picture, backdrops)
        MaskSpace.__init__(self, len(self.segments.ids))

    def unit_of(self, condition: Condition) -> int:
        return self.segments.unit(segment_of(condition))

    def condition(self, unit: int, allowed: np.ndarray) -> Condition:
        return Segment(self.segments.ids[unit])

    def notes(self, rule: Rule) -> list[str]:
        return self.blind_spots() + self.on_reduction()


class SegmentNeighbourhood(Hidden, MaskNeighbourhood):
    # The first test compares a balanced set of masks with half of it, which is far less exact.
    tolerance = 0.4

    def __init__(
        self, domain: "ImageDomain", picture: Picture, backdrops: Backdrops, radius: float | None
    ) -> None:
        self.divide(domain, picture, backdrops)
        MaskNeighbourhood.__init__(self, self.segments.ids, radius)
        self.mini_batch = max(self.mini_batch, 128)

    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        """The largest balanced set comes last, because the first draws are held out."""
        bits, units = count.bit_length() - 1, len(self.names)
        if self.share != 0.5 or 2**bits < 2 * units:
            return super().draw(count, rng)
        balanced = self.change(balanced_masks(bits, units, rng), rng)
        return np.concatenate([super().draw(count - len(balanced), rng), balanced])

    def notes(self) -> list[str]:
        return self.blind_spots() + self.on_reduction()
