"""The options that commands share. They have the library's names, and None leaves its default."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from limpet.cli.spelling import Names
from limpet.cli.tables import ReadOptions
from limpet.model.outputs import Task


def _panel(title: str) -> Parameter:
    return Parameter(name="*", group=Group.create_ordered(title))


@dataclass(frozen=True)
class ModelOptions:
    """What makes an explainer.

    Attributes:
        model: A skops, ONNX, XGBoost, LightGBM, pickle or joblib file, module:attribute or hf:NAME.
        trust: Load a file that can run code, such as a pickle.
        threshold: The score from which the positive class is your decision.
        class_names: Names to show for the classes, in the model's order: no,yes.
        task: How to read the model's outputs, where their shape does not tell.
        categorical: The columns whose numbers are codes: zone,grade.
        groups: One-hot columns by feature: "{'job': ['job_a', 'job_b']}".
        corpus: For a model of text, the column of DATA that holds the texts.
        units: What a text is cut into; by default words.
        random_state: The seed of every explanation.
        batch_size: Most inputs in one call of the model.
        progress: Show progress on standard error; by default only at a terminal.
    """

    model: str | None = None
    trust: bool = False
    threshold: float | None = None
    class_names: Names = ()
    task: Task | None = None
    categorical: Names = ()
    groups: str | None = None
    corpus: str | None = None
    units: Literal["words", "sentences", "characters"] | None = None
    random_state: int = 0
    batch_size: int | None = None
    progress: Annotated[bool | None, Parameter(negative="--no-progress")] = None

    @property
    def path(self) -> str | None:
        """The model's file or folder, if it has one."""
        return self.model and self.model.removeprefix("hf:")


@dataclass(frozen=True)
class ClaimOptions:
    """What to prove, and at what cost.

    Attributes:
        precision: The share of draws under a rule that must keep the prediction (a new rule: 0.95).
        confidence: How sure the certificate must be (a new rule: 0.95).
        target: What counts as the same prediction: "Within(5)", "Between(0, 10)", "Contains('no')".
        generator: Where draws come from, as in limpet.generators: Observed, "KDE(bandwidth=0.2)".
        budget: Most inputs that one explanation sends to the model.
        timeout: Seconds after which one explanation starts no further call.
    """

    precision: float | None = None
    confidence: float | None = None
    target: str | None = None
    generator: str | None = None
    budget: int | None = None
    timeout: float | None = None


@dataclass(frozen=True)
class MethodOptions(ClaimOptions):
    """The same, with the options that belong to one method.

    Attributes:
        max_conditions: Anchors: the longest rule allowed.
        search: Anchors: GuidedSearch, the default, or the paper's "BeamSearch(width=10)".
        label: Surrogates: the class whose score is explained; by default the predicted one.
        local_model: Surrogates: the kind of small model; by default linear.
        radius: Surrogates: the size of the neighbourhood.
        max_features: Surrogates: most features that get a weight.
        n: Counterfactuals: how many to find; by default 3.
        to: Counterfactuals: a class, or for a regression LOW,HIGH with None for an open end.
        frozen: Counterfactuals: the features that must stay as they are.
        vary: Counterfactuals: the only features that may change.
        ranges: Counterfactuals: the values allowed: "{'hours': (20, 35), 'job': ['nurse']}".
    """

    max_conditions: int | None = None
    search: str | None = None
    label: str | None = None
    local_model: Literal["linear", "tree", "statistics"] | None = None
    radius: float | None = None
    max_features: int | None = None
    n: int | None = None
    to: str | None = None
    frozen: Names = ()
    vary: Names = ()
    ranges: str | None = None


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set."""
    return {name: value for name, value in options.items() if value not in (None, ())}


Model = Annotated[ModelOptions, _panel("The model")]
Claim = Annotated[ClaimOptions, _panel("The claim, where it is not to be the saved one")]
Settings = Annotated[MethodOptions, _panel("The explanation")]
Reading = Annotated[ReadOptions, _panel("Reading DATA (an error says when one is needed)")]
Json = Annotated[bool, Parameter(name="--json")]
