"""The boundary between the algorithms and a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NoReturn

from limpet.anchors.space import Space
from limpet.crowd import Crowd
from limpet.errors import InputError
from limpet.schema import Rule, Schema, Settings
from limpet.surrogates.moves import Limits, Moves
from limpet.surrogates.neighbourhood import Neighbourhood


class Generator(Settings):
    """A way to make inputs near an instance. It overrides the methods that it suits.

    `instance` is whatever the domain's `read` returned.
    """

    domains: ClassVar[tuple[str, ...]] = ()
    """The names of the domains that it works on."""
    anywhere: ClassVar[bool] = False
    """Whether its draws under a rule are the same around every instance, so that one
    certificate serves all the inputs that meet the rule."""

    def space(self, domain: Any, instance: Any) -> Space:
        """The draws for anchors. They must vary every free unit at once."""
        self._refuse("anchors")

    def neighbourhood(self, domain: Any, instance: Any, radius: float | None) -> Neighbourhood:
        """The neighbours for surrogates."""
        self._refuse("surrogates")

    def moves(self, domain: Any, instance: Any, limits: Limits) -> Moves:
        """The changes for counterfactuals."""
        self._refuse("counterfactuals")

    def _refuse(self, method: str) -> NoReturn:
        raise InputError(
            f"{type(self).__name__} cannot make {method}. Leave out generator to use the default."
        )


class Domain(ABC):
    """A kind of data, with the user's typical inputs."""

    name: ClassVar[str]
    """In the plural: "tables"."""
    budget: int = 5_000
    """The default cap on the inputs that one explanation sends to the model."""
    random_state: int = 0
    """The explainer's seed, for whatever the domain learns from its data."""
    progress: bool | None = None
    """The explainer's choice, for when that takes long."""

    @abstractmethod
    def read(self, x: Any) -> Any:
        """One of the user's inputs, checked, in the form that the domain's generators take."""

    @abstractmethod
    def fingerprint(self, instance: Any) -> bytes:
        """Equal for equal instances, in every process. It seeds their explanations."""

    @abstractmethod
    def default_generator(self, method: str) -> Generator:
        """The generator for "anchor", "surrogate" or "counterfactuals"."""

    def split(self, xs: Any) -> Sequence[Any]:
        """A batch of the user's inputs as a sequence of things that `read` takes."""
        return list(xs)

    def crowd(self, xs: Any) -> Crowd:
        """A batch of the user's inputs, to explain together."""
        return Crowd(self, xs)

    def identity(self) -> Any:
        """The data and options that explanations rest on. A checkpoint refuses any others."""
        return None

    def space_for_rule(self, rule: Rule, generator: Generator) -> Space:
        """The draws on which to check a rule that comes with no instance. The space's own
        `instance` is any input that meets the rule."""
        raise InputError(f"A rule on {self.name} is checked around one input. Give it as x.")

    def confirm(self, schema: Schema, x: Any) -> None:
        """Refuse to check a saved rule around `x` if its conditions would mean something else."""
        return

    def choose(self, generator: Any, method: str) -> Generator:
        """The `generator` argument of a method."""
        if generator is None:
            return self.default_generator(method)
        if not isinstance(generator, Generator):
            raise InputError(
                f"generator cannot be {generator!r}. Give an instance from limpet.generators, "
                f"such as {type(self.default_generator(method)).__name__}()."
            )
        if self.name not in generator.domains:
            raise InputError(
                f"{type(generator).__name__} works on {' and '.join(generator.domains)}, not on "
                f"{self.name}. Leave out generator to use the default."
            )
        return generator
