"""Random streams. No global seed is read or set."""

import hashlib
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Streams:
    """The randomness of one explanation: it depends on the seed, the instance and the phase."""

    random_state: int
    fingerprint: bytes = b""

    def __call__(self, *phase: str | int) -> np.random.Generator:
        digest = hashlib.blake2b(repr(phase).encode() + self.fingerprint, digest_size=16).digest()
        return np.random.default_rng([self.random_state, int.from_bytes(digest)])
