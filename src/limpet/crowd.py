"""Many of the user's inputs at once: what a domain offers batches and summaries."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from limpet.model.requests import Request, Source

if TYPE_CHECKING:
    from limpet.anchors.result import Anchor
    from limpet.domain import Domain


class Crowd:
    """Takes the inputs one by one. A domain can do better with a subclass."""

    adopts = False
    """Whether it has `adopted`."""
    per_task = 8
    """Most explanations that a worker is given at a time."""

    def __init__(self, domain: "Domain", xs: Any) -> None:
        self.domain, self.items = domain, domain.split(xs)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, row: int) -> Any:
        """One input, as something that the domain's `read` takes."""
        return self.items[row]

    def fingerprints(self) -> Iterator[bytes]:
        for row in range(len(self)):
            try:
                yield self.domain.fingerprint(self.domain.read(self[row]))
            except Exception:  # the row's own explanation reports it
                yield b"unreadable"

    def confirm_comparable(self) -> None:
        """Refuse to carry explanations from one input to another, if they would mean nothing."""

    def blocks(self, rows: np.ndarray) -> Sequence[np.ndarray]:
        """These rows, in the groups that `request` takes."""
        return list(rows[:, None])

    def request(self, block: np.ndarray, source_of: Callable[[Any], Source]) -> Request:
        """The inputs themselves, for the model."""
        source = source_of(self.domain.read(self[int(block[0])]))
        return Request(source, source.instance)

    def covered(self, anchor: "Anchor", rows: np.ndarray) -> np.ndarray:
        """Those of these readable rows that meet the rule."""
        if not len(rows) or any(condition.on_output for condition in anchor.conditions):
            return rows[:0]
        return np.asarray(rows[anchor.applies([self[row] for row in rows.tolist()])])

    def adopted(self, anchor: "Anchor", owner: int, rows: np.ndarray) -> Iterator[dict[str, Any]]:
        """For each row, the fields that make `owner`'s anchor its own."""
        raise NotImplementedError
