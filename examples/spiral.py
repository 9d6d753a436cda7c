"""MeLIME's spiral (section 4.1 of the paper): a network predicts the length of a spiral.

At (0, 8) the spiral runs towards lower x1, so its length falls by 1 for each unit of x1. Plain
LIME draws points between the arms, where the network has seen no data, and misses that.

A surrogate explains the network, not the spiral. A less accurate network often takes the distance
from the centre as a short cut, and then its surrogate rightly puts x2 first.
"""

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPRegressor

import limpet
from limpet.generators import KDE, Gaussian

rng = np.random.default_rng(0)
angle = rng.uniform(0, 4 * np.pi, 10_000)
points = angle[:, None] * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.1, (10_000, 2))
data = pd.DataFrame(points, columns=["x1", "x2"])
length = (angle * np.sqrt(1 + angle**2) + np.arcsinh(angle)) / 2

train, test = slice(8_000), slice(8_000, None)
network = MLPRegressor(
    hidden_layer_sizes=(64, 64),
    activation="tanh",
    learning_rate_init=0.002,
    n_iter_no_change=20,
    max_iter=1_000,
    random_state=0,
)
network.fit(data[train], length[train])
error = np.mean((network.predict(data[test]) - length[test]) ** 2)
print(f"The network's squared error on unseen points is {error:.3f}; the paper's was 0.011.")

explainer = limpet.TabularExplainer(network, data[train])
melime = explainer.surrogate([0, 8], generator=KDE())
lime = explainer.surrogate([0, 8], generator=Gaussian())
print(f"\nMeLIME\n{melime}\n\nPlain LIME\n{lime}")
