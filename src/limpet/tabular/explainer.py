"""The explainer for tables."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from limpet.explainer import Explainer, ExplainerOptions
from limpet.tabular.domain import TableDomain
from limpet.tabular.table import Table


class TabularExplainer(Explainer):
    """Explains a model of rows. The model gets tables of the same type and dtypes as `data`.

    Args:
        model: See `Explainer`, which also has the remaining options.
        data: Typical rows, as a NumPy array or a pandas, polars or Arrow table.
        categorical: The columns (names or positions) whose numbers are codes, or a mapping from
            each to the names of its codes. Text, booleans and categories need not be listed.
        groups: For each one-hot feature, its name and its columns.
        feature_names: Names for the columns of an array.
    """

    def __init__(
        self,
        model: Any,
        data: Any,
        *,
        categorical: Sequence[Any] | Mapping[Any, Any] | None = None,
        groups: Mapping[Any, Sequence[Any]] | None = None,
        feature_names: Sequence[str] | None = None,
        **options: Unpack[ExplainerOptions],
    ) -> None:
        table = Table(data, categorical, groups, feature_names)
        super().__init__(model, TableDomain(table), **options)
