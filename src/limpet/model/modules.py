"""Calling a torch module."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch


@dataclass(frozen=True)
class TorchModule:
    """Runs a module for inference on its own device, and leaves its mode as it was."""

    module: Any

    def __call__(self, batch: Any) -> Any:
        answer = self.run(self.module, batch)
        return getattr(answer, "logits", answer)

    def run(self, method: Any, batch: Any) -> Any:
        """Call the module, or one of its methods."""
        with evaluating(self.module), torch.no_grad():
            return method(self._tensor(batch))

    def _tensor(self, batch: Any) -> Any:
        if isinstance(batch, list):  # texts or PIL images, which the module must know how to take
            return batch
        tensor = batch if torch.is_tensor(batch) else torch.as_tensor(_numbers(batch))
        weight = next(chain(self.module.parameters(), self.module.buffers()), None)
        if weight is None:
            return tensor
        floats = tensor.is_floating_point() and weight.is_floating_point()
        return tensor.to(weight.device, weight.dtype if floats else tensor.dtype)


def _numbers(batch: Any) -> np.ndarray:
    """A frame that mixes numbers and booleans becomes an array of objects, which torch refuses."""
    array = np.array(batch)
    return array.astype(float) if array.dtype == object else array


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Turn off dropout and batch statistics for a while."""
    modes = [(part, part.training) for part in module.modules()]
    if not any(training for _, training in modes):
        yield
        return
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:  # parents come first, and a frozen child has the last word
            if part.training != training:
                part.train(training)
