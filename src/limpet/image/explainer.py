"""The explainer for images."""

from typing import Any, Unpack

import numpy as np

from limpet.explainer import Explainer, ExplainerOptions
from limpet.image.domain import ImageDomain
from limpet.model.adapters import is_instance


class ImageExplainer(Explainer):
    """Explains a model of images: arrays, tensors or PIL images, of any size, dtype and range.

    Args:
        model: It gets batches in the form of the image being explained.
        data: Typical images. They show through hidden segments, and train the VAE.
        segments: An id for each pixel, a function from an image to such a mask, or about how
            many superpixels to find in each image, by default 20.
        channel_axis: The axis of one image that holds its channels, where the shape does not tell.
        options: As for `Explainer`.
    """

    domain: ImageDomain

    def __init__(
        self,
        model: Any,
        data: Any = None,
        *,
        segments: Any = None,
        channel_axis: int | None = None,
        **options: Unpack[ExplainerOptions],
    ) -> None:
        needs_pil = is_instance(model, "transformers", "Pipeline")
        domain = ImageDomain(
            data, segments, channel_axis, needs_pil=needs_pil, progress=options.get("progress")
        )
        super().__init__(model, domain, **options)

    def segments(self, x: Any) -> np.ndarray:
        """The id of each pixel's segment, as rules and surrogates of `x` name them."""
        return self.domain.segments(self.domain.read(x)).mask()
