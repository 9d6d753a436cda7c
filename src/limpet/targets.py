"""What counts as "the same prediction". Any function of one output is a target too."""

from limpet.model.parts import At
from limpet.model.targets import Between, Contains, Label, Same, Target, Within
from limpet.surrogates.counterfactual_goal import Not

__all__ = ["At", "Between", "Contains", "Label", "Not", "Same", "Target", "Within"]
