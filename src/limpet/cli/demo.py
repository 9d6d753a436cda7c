"""`limpet demo`."""

from limpet.cli.terminal import Answer
from limpet.tabular.explainer import TabularExplainer


def demo() -> Answer:
    """Train a small model and explain one of its predictions. Needs no files."""
    from sklearn.datasets import load_iris
    from sklearn.ensemble import RandomForestClassifier

    iris = load_iris(as_frame=True)
    flower, others = iris.data.iloc[-10], iris.data.drop(iris.data.index[-10])
    forest = RandomForestClassifier(50, random_state=0).fit(others, iris.target[others.index])
    explainer = TabularExplainer(forest, others, class_names=list(iris.target_names))
    measures = "\n".join(f"  {name} = {value:g}" for name, value in flower.items())
    return Answer(
        f"A random forest learned three species of iris from {len(others)} flowers. "
        f"Here is one that it has not seen:\n{measures}\n\n"
        f"{explainer.anchor(flower)}\n\n"
        f"{explainer.counterfactuals(flower, n=1)}\n\n"
        "For your own model: limpet explain DATA --model MODEL --row 0"
    )
