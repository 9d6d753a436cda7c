"""MeLIME on Iris (section 4.2 of the paper): why does a forest classify one flower as it does?

The paper finds that linear and tree models both put the petal features first, and reports a gap
of at most 0.04 between the forest and the local model. This flower lies on the border between
two species, where a forest moves in steps, so the gap depends on the radius.
"""

import pandas as pd
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import limpet
from limpet.generators import KDEPCA, Gaussian

FLOWER = [6.0, 3.0, 5.0, 1.5]
SMALL_RADIUS = 0.4

iris = load_iris(as_frame=True)
train, _, species, _ = train_test_split(iris.data, iris.target, test_size=0.2, random_state=0)
forest = RandomForestClassifier(random_state=0).fit(train, species)
explainer = limpet.TabularExplainer(forest, train, class_names=iris.target_names)


def explain(**options):
    return explainer.surrogate(FLOWER, label="versicolor", **options)


surrogates = {
    (local_model, radius): explain(local_model=local_model, generator=KDEPCA(), radius=radius)
    for radius in (None, SMALL_RADIUS)
    for local_model in ("linear", "tree")
}
print(surrogates["linear", None], surrogates["tree", None], sep="\n\n")

gaps = {
    f"{local_model}, radius {radius or 'by default'}": surrogate.fidelity.gap
    for (local_model, radius), surrogate in surrogates.items()
}
gaps |= {"plain LIME": explain(generator=Gaussian()).fidelity.gap, "the paper's MeLIME": 0.04}
print(f"\nThe gap at this flower\n{pd.Series(gaps).round(3).to_string()}")
