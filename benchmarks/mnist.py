"""MNIST, with a small CNN and a VAE that are trained once and kept in `benchmarks/cache/`."""

import gzip
from functools import cache
from typing import Any

import numpy as np

from benchmarks.datasets import data_file
from benchmarks.tasks import CACHE

EPOCHS, MINI_BATCH = 3, 128
CAPTUM = ["SmoothGrad", "Guided Backprop", "Integrated Gradients", "LRP"]


@cache
def digits(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images of "train" or "t10k", as (n, 1, 28, 28) from 0 to 1, and their labels."""

    def read(name: str, header: int) -> np.ndarray:
        content = gzip.decompress(data_file(f"mnist/{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    images = read("images-idx3", 16).reshape(-1, 1, 28, 28)
    return images / np.float32(255), read("labels-idx1", 8).astype(int)


@cache
def cnn() -> Any:
    """A torch module that returns logits."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Conv2d(1, 8, 5), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(8, 16, 5), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(256, 64), nn.ReLU(), nn.Linear(64, 10),
    )  # fmt: skip
    path = CACHE / "mnist-cnn.pt"
    if not path.exists():
        _train(network)
        CACHE.mkdir(exist_ok=True)
        torch.save(network.state_dict(), path)
    network.load_state_dict(torch.load(path))
    return network.eval()


def _train(network: Any) -> None:
    import torch

    images, labels = map(torch.tensor, digits("train"))
    batches = [
        rows for _ in range(EPOCHS) for rows in torch.randperm(len(images)).split(MINI_BATCH)
    ]
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=len(batches))
    for rows in batches:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(images[rows]), labels[rows]).backward()
        optimiser.step()
        schedule.step()


def logits(images: np.ndarray) -> np.ndarray:
    import torch

    network = cnn()
    with torch.no_grad():
        return network(torch.tensor(images, dtype=torch.float32)).numpy()


def probabilities(images: np.ndarray) -> np.ndarray:
    from scipy.special import softmax

    return softmax(logits(images).astype(float), axis=1)


@cache
def accuracy() -> float:
    images, labels = digits("t10k")
    predicted = [logits(part).argmax(axis=1) for part in np.split(images, 20)]
    return float(np.mean(np.concatenate(predicted) == labels))


def vae() -> Any:
    """limpet's VAE with default settings, on the training images."""
    import limpet

    path, images = CACHE / "mnist-vae.npz", digits("train")[0]
    if not path.exists():
        fresh = limpet.generators.VAE()
        limpet.ImageExplainer(logits, images).surrogate(images[0], generator=fresh)
        fresh.save(path)
    return limpet.generators.VAE.load(path)


def captum_map(method: str, image: np.ndarray, label: int) -> np.ndarray:
    """The map of one of `CAPTUM` for a class's logit, with a black baseline where it needs one."""
    import torch
    from captum import attr

    network, batch = cnn(), torch.tensor(image[None], requires_grad=True)
    if method == "SmoothGrad":
        torch.manual_seed(0)
        smooth = attr.NoiseTunnel(attr.Saliency(network))
        found = smooth.attribute(batch, target=label, nt_samples=50, stdevs=0.15, abs=False)
    elif method == "LRP":  # it has no rule for flattening, so the convolutions end in a function
        found = attr.LRP(_flattening_by_function(network)).attribute(batch, target=label)
    else:
        found = getattr(attr, method.replace(" ", ""))(network).attribute(batch, target=label)
    return found.detach().numpy()[0, 0]


def _flattening_by_function(network: Any) -> Any:
    from torch import nn

    class Unflattened(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.convolutions, self.head = network[:6], network[7:]

        def forward(self, batch: Any) -> Any:
            return self.head(self.convolutions(batch).flatten(1))

    return Unflattened()
