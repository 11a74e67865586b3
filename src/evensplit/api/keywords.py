"""The keywords that the table functions share."""

from collections.abc import Hashable, Iterable
from typing import Any

from evensplit.options.columns import ColumnOptions

Columns = Hashable | Iterable[Hashable] | None


def column_options(**given: Any) -> tuple[ColumnOptions, dict[str, Any]]:
    """The keywords that are about columns, validated, and the others as they came."""
    own = {name: given.pop(name) for name in ColumnOptions.model_fields if name in given}
    return ColumnOptions.of(**own), given
