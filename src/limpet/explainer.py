"""The public methods. An explainer joins a model, a domain and an algorithm."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar

import numpy as np

from limpet.anchors.result import Anchor
from limpet.anchors.search import Search
from limpet.batches.result import Batch
from limpet.batches.reuse import explain_with_reuse
from limpet.batches.run import Running, explain_each
from limpet.domain import Domain, Generator
from limpet.errors import InputError
from limpet.files import PathLike
from limpet.methods.anchor import AnchorMethod, check
from limpet.methods.counterfactuals import CounterfactualMethod
from limpet.methods.surrogate import SurrogateMethod
from limpet.methods.workbench import Workbench
from limpet.model.adapters import adapt
from limpet.model.outputs import Task
from limpet.model.scheduler import Job, Scheduler
from limpet.options import check_count
from limpet.progress import Meter
from limpet.summaries.result import Summary
from limpet.summaries.summarize import summarize
from limpet.surrogates.counterfactual_result import Counterfactuals
from limpet.surrogates.result import Surrogate
from limpet.surrogates.terms import Transform

T = TypeVar("T")


class ExplainerOptions(TypedDict, total=False):
    """The options that every explainer passes on to `Explainer`."""

    class_names: Sequence[str] | None
    task: Task | None
    threshold: float | None
    random_state: int | None
    batch_size: int | None
    progress: bool | None


class Explainer:
    """Explains `model` on any domain. It does not call the model until asked to explain.

    Args:
        model: A fitted estimator, a torch module, a transformers pipeline, or a function from
            a batch of inputs to their outputs.
        domain: The kind of data.
        class_names: Names to show for the model's classes, in its own order.
        task: How to read the outputs, where their shape does not tell: "classification",
            "regression", "multilabel" or "structured".
        threshold: The score from which the positive class is your decision.
        random_state: The seed of every explanation; None picks one.
        batch_size: Most inputs in one call of the model.
        progress: Whether to show progress on standard error; by default, for long work at a
            terminal or in a notebook.
    """

    def __init__(
        self,
        model: Any,
        domain: Domain,
        *,
        class_names: Sequence[str] | None = None,
        task: Task | None = None,
        threshold: float | None = None,
        random_state: int | None = 0,
        batch_size: int | None = None,
        progress: bool | None = None,
    ) -> None:
        if not isinstance(domain, Domain):
            raise InputError(
                f"A {type(domain).__name__} is not a limpet.Domain. For your data, use "
                "TabularExplainer, TextExplainer or ImageExplainer."
            )
        check_count("random_state", random_state, least=0)
        check_count("batch_size", batch_size)
        if random_state is None:
            random_state = int(np.random.default_rng().integers(2**32))
        domain.random_state, domain.progress = int(random_state), progress
        scheduler = Scheduler(adapt(model, task, class_names).with_threshold(threshold), batch_size)
        self.domain, self.progress = domain, progress
        self._bench = Workbench(scheduler, domain, int(random_state))

    def anchor(
        self,
        x: Any,
        *,
        precision: float = 0.95,
        confidence: float = 0.95,
        target: Any = None,
        max_conditions: int | None = None,
        search: Search | None = None,
        generator: Generator | None = None,
        budget: int | None = None,
        timeout: float | None = None,
    ) -> Anchor:
        """Find a short rule that is enough for the prediction on `x`, and certify it.

        Args:
            x: One input.
            precision: The share of draws under the rule that must keep the prediction.
            confidence: The certificate is false with probability at most 1 - confidence.
            target: What counts as the same prediction: see `limpet.targets`.
            max_conditions: The longest rule allowed.
            search: `GuidedSearch()`, the default, or `BeamSearch()`.
            generator: The distribution that the claim is about: see `limpet.generators`.
            budget: Most inputs to send to the model.
            timeout: Seconds after which no further call starts.
        """
        method = AnchorMethod.of(
            self._bench,
            precision=precision,
            confidence=confidence,
            target=target,
            max_conditions=max_conditions,
            search=search,
            generator=generator,
            budget=budget,
            timeout=timeout,
        )
        return self._run(method.job(x))

    def check(
        self,
        rule: Any,
        x: Any = None,
        *,
        prediction: Any = None,
        precision: float | None = None,
        confidence: float | None = None,
        target: Any = None,
        generator: Generator | None = None,
        budget: int | None = None,
        timeout: float | None = None,
    ) -> Anchor:
        """Certify or refute a rule on this model.

        Args:
            rule: An `Anchor`, the path of a saved one, or a list of conditions as in
                `to_dict()["conditions"]`. An anchor brings its own prediction, precision,
                confidence, threshold and generator.
            x: An input that meets the rule. A hand-written rule should keep its prediction.
            prediction: The label that the rule concludes, in place of the one for `x`.
        """
        options = {
            "precision": precision,
            "confidence": confidence,
            "target": target,
            "generator": generator,
            "budget": budget,
            "timeout": timeout,
        }
        given = {name: value for name, value in options.items() if value is not None}
        scheduler, job = check(self._bench, rule, x, prediction, given)
        return self._run(job, scheduler)

    def surrogate(
        self,
        x: Any,
        *,
        label: Any = None,
        target: Any = None,
        local_model: Any = "linear",
        generator: Generator | None = None,
        radius: float | None = None,
        transform: Transform | None = None,
        max_features: int | None = None,
        budget: int | None = None,
        timeout: float | None = None,
    ) -> Surrogate:
        """Fit a small model to the model's scores on realistic neighbours of `x`.

        Args:
            x: One input.
            label: The class whose score is explained, or its name; by default the predicted one.
            target: In place of `label`: a function from one output to a score, or a target from
                `limpet.targets`.
            local_model: "linear", "tree", "statistics", or a regressor with fit and predict.
            generator: Where the neighbours come from: see `limpet.generators`.
            radius: The size of the neighbourhood, in the generator's own terms.
            transform: A function from a batch of inputs to a table of the terms to explain in.
            max_features: Most terms that get a weight.
            budget: Most inputs to send to the model.
            timeout: Seconds after which no further call starts.
        """
        method = SurrogateMethod.of(
            self._bench,
            label=label,
            target=target,
            local_model=local_model,
            generator=generator,
            radius=radius,
            transform=transform,
            max_features=max_features,
            budget=budget,
            timeout=timeout,
        )
        return self._run(method.job(x))

    def counterfactuals(
        self,
        x: Any,
        *,
        n: int = 3,
        to: Any = None,
        frozen: Sequence[Any] = (),
        vary: Sequence[Any] | None = None,
        ranges: Mapping[Any, Any] | None = None,
        generator: Generator | None = None,
        budget: int | None = None,
        timeout: float | None = None,
    ) -> Counterfactuals:
        """Find small, realistic and diverse changes to `x` that give another prediction.

        Args:
            x: One input.
            n: How many to find, at most 100.
            to: Where they should land: a label, a target, or for a regression `(low, high)`.
                By default any other label.
            frozen: The features or units that must stay as they are.
            vary: The only ones that may change.
            ranges: For features of a table, the values allowed: `(low, high)`, both included
                and None for an open end, or a list of categories.
            generator: Where changes come from: see `limpet.generators`.
            budget: Most inputs to send to the model.
            timeout: Seconds after which no further call starts.
        """
        method = CounterfactualMethod.of(
            self._bench,
            n=n,
            to=to,
            frozen=frozen,
            vary=vary,
            ranges=ranges,
            generator=generator,
            budget=budget,
            timeout=timeout,
        )
        return self._run(method.job(x))

    def anchor_many(
        self,
        xs: Any,
        *,
        n_jobs: int | None = 1,
        reuse: bool = False,
        checkpoint: PathLike | None = None,
        **options: Any,
    ) -> Batch[Anchor]:
        """An anchor for each of `xs`. An input that fails gets a `Failure` in its place.

        Args:
            xs: A table, a list of texts, a batch of images.
            n_jobs: Workers, on joblib's active backend; -1 for all.
            reuse: Whether an input takes a certified rule that covers it, in place of a search.
            checkpoint: A file that keeps finished work, so that the same call can resume.
            options: Those of `anchor`.
        """
        method = AnchorMethod.of(self._bench, **options)
        how = Running(n_jobs, checkpoint, self.progress)
        return explain_with_reuse(method, xs, how) if reuse else explain_each(method, xs, how)

    def surrogate_many(
        self, xs: Any, *, n_jobs: int | None = 1, checkpoint: PathLike | None = None, **options: Any
    ) -> Batch[Surrogate]:
        """A surrogate for each of `xs`. See `anchor_many`; `options` are those of `surrogate`."""
        method = SurrogateMethod.of(self._bench, **options)
        return explain_each(method, xs, Running(n_jobs, checkpoint, self.progress))

    def summarize(
        self,
        xs: Any,
        *,
        k: int = 10,
        method: Literal["anchor", "surrogate"] = "anchor",
        candidates: int | None = 1000,
        n_jobs: int | None = 1,
        checkpoint: PathLike | None = None,
        **options: Any,
    ) -> Summary:
        """Describe the model with the `k` explanations that together cover most of `xs`.

        Args:
            xs: Typical inputs.
            k: Most explanations to pick.
            method: Their kind.
            candidates: Most inputs to explain, drawn at random, to pick from; None for all.
            n_jobs: As for `anchor_many`, and so is `checkpoint`.
            options: Those of `anchor` or `surrogate`.
        """
        if method not in ("anchor", "surrogate"):
            raise InputError(f'method cannot be {method!r}. Choose "anchor" or "surrogate".')
        kind = AnchorMethod if method == "anchor" else SurrogateMethod
        how = Running(n_jobs, checkpoint, self.progress)
        return summarize(kind.of(self._bench, **options), xs, how, k, candidates)

    def _run(self, job: Job[T], scheduler: Scheduler | None = None) -> T:
        with Meter(self.progress, "rows sent to the model") as meter:
            return (scheduler or self._bench.scheduler).run_one(job, meter.advance)
