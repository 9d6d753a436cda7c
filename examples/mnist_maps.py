"""MeLIME's MNIST experiment: maps and counterfactual digits for the top three classes, and the
map beside Captum's.

    python -m examples.mnist_maps [TEST_DIGIT]

The data, the CNN and the VAE are the benchmarks', trained on first use. The pictures go to
examples/output/. Needs the "dev" extra.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import limpet
from benchmarks import mnist

OUTPUT = Path(__file__).parent / "output"

images = mnist.digits("t10k")[0]
digit = images[int(sys.argv[1]) if sys.argv[1:] else 15]
explainer = limpet.ImageExplainer(mnist.probabilities, mnist.digits("train")[0])
vae = mnist.vae()
print(f"The CNN's accuracy is {mnist.accuracy():.2%}.")


def top_classes(image):
    return mnist.logits(image[None])[0].argsort()[::-1][:3].tolist()


def grid(rows, titles, name):
    """Images in grey. Maps are blue above zero and red below."""
    size = (1.15 * len(titles), 1.15 * len(rows) + 0.4)
    figure, axes = plt.subplots(len(rows), len(titles), figsize=size, layout="constrained")
    for (label, pictures), row in zip(rows.items(), axes):
        row[0].set_ylabel(label, fontsize="small")
        for picture, ax in zip(pictures, row):
            limit = abs(picture).max()
            style = {"cmap": "RdBu", "vmin": -limit} if picture.ndim == 2 else {"cmap": "gray"}
            ax.imshow(picture.squeeze(), vmax=limit, **style)
        for ax in row:
            ax.set(xticks=[], yticks=[], frame_on=bool(ax.images))
    for title, ax in zip(titles, axes[0]):
        ax.set_title(title.replace(" ", "\n"), fontsize="small")
    OUTPUT.mkdir(exist_ok=True)
    figure.savefig(OUTPUT / name)


def pixel_map(surrogate):
    return surrogate.weights.unstack().to_numpy()


rows = {}
for rank, label in enumerate(top_classes(digit)):
    surrogate = explainer.surrogate(digit, label=label, generator=vae)
    # For the predicted class, a counterfactual is any other digit.
    found = explainer.counterfactuals(digit, n=2, to=label if rank else None, generator=vae)
    print(f"{label}: R² {surrogate.fidelity.r2:.2f}; counterfactuals are {found.predictions}")
    extremes = surrogate.favourable[0], surrogate.unfavourable[0]
    rows[f"class {label}"] = [digit, pixel_map(surrogate), *extremes, *found.examples]
titles = ["Digit", "Map", "Favourable", "Unfavourable", "Counterfactual", "Another"]
grid(rows, titles, "mnist-classes.png")

rows = {}
for index, image in enumerate(images[:4]):
    theirs = [mnist.captum_map(name, image, top_classes(image)[0]) for name in mnist.CAPTUM]
    ours = pixel_map(explainer.surrogate(image, generator=vae))
    rows[f"test digit {index}"] = [image, ours, *theirs]
grid(rows, ["Digit", "limpet", *mnist.CAPTUM], "mnist-captum.png")
