"""`surrogate`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.domain import Generator
from limpet.errors import InputError
from limpet.methods.workbench import Workbench
from limpet.model.parts import as_target
from limpet.model.requests import Allowance, Asking
from limpet.model.scheduler import Job
from limpet.options import check_count, check_positive
from limpet.surrogates.local_models import choose_local_model
from limpet.surrogates.loop import Recipe, Survey
from limpet.surrogates.result import Surrogate, SurrogateSettings
from limpet.surrogates.terms import Transform


@dataclass(frozen=True)
class SurrogateMethod:
    bench: Workbench
    recipe: Recipe
    generator: Generator

    @classmethod
    def of(
        cls,
        bench: Workbench,
        *,
        label: Any = None,
        target: Any = None,
        local_model: Any = "linear",
        generator: Any = None,
        radius: float | None = None,
        transform: Transform | None = None,
        max_features: int | None = None,
        budget: int | None = None,
        timeout: float | None = None,
    ) -> "SurrogateMethod":
        bench.limits(budget, timeout)
        check_positive("radius", radius)
        check_count("max_features", max_features)
        if radius == np.inf:
            raise InputError("radius must be finite. Leave it out for one that suits the data.")
        if label is not None and target is not None:
            raise InputError("Give label or target, not both: each says what is explained.")
        model = choose_local_model(local_model)
        settings = SurrogateSettings(
            model.name,
            radius and float(radius),
            _name(transform, model.name),
            max_features and int(max_features),
            bench.threshold,
            bench.random_state,
            budget and int(budget),
            timeout and float(timeout),
        )
        chosen = bench.domain.choose(generator, "surrogate")
        recipe = Recipe(chosen.detached(), model, label, as_target(target), transform, settings)
        return cls(bench, recipe, chosen)

    def job(self, x: Any) -> Job[Surrogate]:
        domain, settings = self.bench.domain, self.recipe.settings

        def start(allowance: Allowance) -> Asking[Surrogate]:
            instance = domain.read(x)
            neighbourhood = self.generator.neighbourhood(domain, instance, settings.radius)
            rng = self.bench.streams(instance)("surrogate")
            return Survey(self.recipe, neighbourhood, allowance, rng).run()

        return Job(start, *self.bench.limits(settings.budget, settings.timeout))


def _name(transform: Any, local_model: str) -> str | None:
    if transform is None:
        return None
    if not callable(transform):
        raise InputError(
            f"transform cannot be {transform!r:.80}. Give a function from a batch of inputs to a "
            "table of numbers, such as a fitted transformer's .transform."
        )
    if local_model == "statistics":
        raise InputError(
            "Statistics change one of the input's own features at a time, so they take no "
            'transform. Leave it out, or use local_model="linear" or "tree".'
        )
    return str(getattr(transform, "__name__", type(transform).__name__))
