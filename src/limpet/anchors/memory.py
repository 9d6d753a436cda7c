"""The outcomes of the samples that a search has tried, so that it asks about none twice."""

import functools

import numpy as np

from limpet.model.requests import Samples


class Memory:
    """Samples are known by a 64-bit hash. A clash could only mislead the search."""

    def __init__(self) -> None:
        self._hashes = np.empty(0, dtype=np.uint64)
        """In order."""
        self._agree, self._margin = np.empty(0, dtype=bool), np.empty(0)

    def unknown(self, hashes: np.ndarray) -> np.ndarray:
        """The position of the first of each hash that is not known yet."""
        distinct, first = np.unique(hashes, return_index=True)
        if len(self._hashes):
            nearest = self._hashes.take(self._hashes.searchsorted(distinct), mode="clip")
            first = first[nearest != distinct]
        return np.sort(first)

    def learn(self, hashes: np.ndarray, agree: np.ndarray, margin: np.ndarray) -> None:
        hashes = np.append(self._hashes, hashes)
        order = hashes.argsort(kind="stable")
        self._hashes = hashes[order]
        self._agree = np.append(self._agree, agree)[order]
        self._margin = np.append(self._margin, margin)[order]

    def recall(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = self._hashes.searchsorted(hashes)
        return self._agree[places], self._margin[places]


def hashed(samples: Samples) -> np.ndarray:
    bits = samples.view(f"u{samples.itemsize}").astype(np.uint64)
    bits ^= bits >> np.uint64(32)  # a round float has all its information in its high bits
    return np.asarray(bits @ _multipliers(samples.shape[1]))


@functools.lru_cache(maxsize=8)
def _multipliers(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64) | np.uint64(1)
