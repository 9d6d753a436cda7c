"""Counterfactual images: steps in a VAE's codes."""

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from limpet.errors import InputError
from limpet.image.latent import Decoded
from limpet.image.layout import Picture
from limpet.image.schema import LARGEST_KEPT, SegmentSchema
from limpet.latent import VAE
from limpet.model.requests import Samples
from limpet.surrogates.moves import Limits, Moves

if TYPE_CHECKING:
    from limpet.image.domain import ImageDomain

ROUNDS = 8
CANDIDATES = 96
GUIDE_VALUES, MOST_GUIDES = 2**24, 1024
VISIBLE = 0.02
"""The mean change, as a share of the range, from which a segment counts as changed."""


class LatentMoves(Decoded, Moves):
    """Limits and changes are by segment."""

    most_alike = 0.9

    def __init__(self, domain: "ImageDomain", vae: VAE, picture: Picture, limits: Limits) -> None:
        if picture.pixels.nbytes > LARGEST_KEPT:  # a reduced copy would not be the one checked
            raise InputError(
                f"Counterfactuals take images of up to {LARGEST_KEPT // 2**20} MiB, and this has "
                f"{picture.pixels.nbytes / 2**20:.1f}. Resize it first, as to the model's own size."
            )
        self.segments = domain.segments(picture)
        self._free = self._free_units(limits)
        super().__init__(domain, vae, picture)
        self.schema = SegmentSchema.of(picture, self.tones, self.segments, domain.shared)
        self._guides = self._steps_to_data()

    def images(self, samples: Samples) -> Iterator[np.ndarray]:
        free = self.segments.spread(self._free)[..., None]
        return (np.where(free, image, self.picture.pixels) for image in super().images(samples))

    def propose(self, effort: int, leads: Samples, rng: np.random.Generator) -> Samples:
        """Steps towards real images, ever further ones; random steps; and steps beyond `leads`."""
        if effort >= ROUNDS:
            return self.instance[:0]
        size = self.code.shape[1]
        steps = [rng.normal(0, 0.5 + 0.25 * effort, (CANDIDATES // 4, size))]
        if len(self._guides):
            nearest = self._guides[: CANDIDATES * 4 ** (effort + 1)]
            guides = nearest[rng.integers(len(nearest), size=CANDIDATES // 2)]
            steps.append(guides * rng.uniform(0.6, 1, (len(guides), 1)))
        if len(leads):
            best = leads[rng.integers(min(len(leads), 4), size=CANDIDATES // 4)]
            steps.append(
                best * rng.uniform(1, 1.4, (len(best), 1)) + rng.normal(0, 0.3, best.shape)
            )
        return np.concatenate(steps)

    def shrink(self, samples: Samples, rng: np.random.Generator) -> Samples:
        steps = samples.repeat(8, axis=0)
        shorter = steps * rng.uniform(0.5, 1, (len(steps), 1))
        # Some axes carry the change of class, and the rest can go back.
        return np.asarray(shorter * rng.uniform(0.6, 1.3, steps.shape))

    def effort(self, samples: Samples) -> np.ndarray:
        return np.array([abs(change).mean() for change in self._differences(samples)])

    def likeness(self, samples: Samples, other: np.ndarray) -> np.ndarray:
        """The cosine between changes: near 1 where the same pixels move the same way."""
        (theirs,) = self._differences(other[None])
        norm = np.linalg.norm
        cosines = [
            np.vdot(ours, theirs) / (norm(ours) * norm(theirs) + 1e-12)
            for ours in self._differences(samples)
        ]
        return np.clip(cosines, 0, 1)

    def changes(self, sample: np.ndarray) -> list[tuple[Hashable, Any, Any]]:
        """The segments that visibly change, the most first, with their mean values."""
        (image,), (difference,) = self.images(sample[None]), self._differences(sample[None])
        before, after, size = (
            self.segments.means(pixels).mean(axis=1)
            for pixels in (self.picture.pixels, image, abs(difference))
        )
        return [
            (self.segments.ids[unit], float(f"{before[unit]:.3g}"), float(f"{after[unit]:.3g}"))
            for unit in np.argsort(-size, kind="stable")
            if size[unit] >= min(VISIBLE, size.max())
        ]

    def describe(self, unit: Any, before: Any, after: Any) -> str:
        shift = (after - before) / (self.tones.white - self.tones.black)
        how = "redrawn" if abs(shift) < VISIBLE / 2 else "lighter" if shift > 0 else "darker"
        return f"segment {unit} {how}"

    def _differences(self, samples: Samples) -> Iterator[np.ndarray]:
        own, span = self.picture.pixels, self.tones.white - self.tones.black
        return (np.subtract(image, own, dtype="f4") / span for image in self.images(samples))

    def _steps_to_data(self) -> Samples:
        """The step to each of some real images, the shortest first."""
        rows = self.points.typical(min(MOST_GUIDES, GUIDE_VALUES // self.points.columns))
        starts = range(0, len(rows), self.batch_size)
        codes = [self.coder.encode(rows[start : start + self.batch_size]) for start in starts]
        steps = np.concatenate([self.code[:0], *codes]) - self.code
        return np.asarray(steps[np.linalg.norm(steps, axis=1).argsort(kind="stable")])

    def _free_units(self, limits: Limits) -> np.ndarray:
        if limits.ranges:
            raise InputError(
                "ranges is for tables. To limit an image's changes, give segment ids as frozen "
                "or vary."
            )
        free = np.full(len(self.segments.ids), limits.vary is None)
        free[[self.segments.unit(segment) for segment in limits.vary or ()]] = True
        free[[self.segments.unit(segment) for segment in limits.frozen]] = False
        if not free.any():
            raise InputError(
                "No segment is left to change. Take some out of frozen, or add to vary."
            )
        return free
