"""Calling a torch module."""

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
        training = [part for part in self.module.modules() if part.training]
        self.module.eval()
        try:
            with torch.no_grad():
                return method(self._tensor(batch))
        finally:
            for part in training:
                part.training = True

    def _tensor(self, batch: Any) -> Any:
        if isinstance(batch, list):  # texts or PIL images, which the module must know how to take
            return batch
        tensor = batch if torch.is_tensor(batch) else torch.as_tensor(np.array(batch))
        weight = next(chain(self.module.parameters(), self.module.buffers()), None)
        if weight is None:
            return tensor
        floats = tensor.is_floating_point() and weight.is_floating_point()
        return tensor.to(weight.device, weight.dtype if floats else tensor.dtype)
