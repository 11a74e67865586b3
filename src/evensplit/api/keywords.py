"""Validates the keyword arguments that `split`, `audit` and `sweep` share."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from evensplit.errors import InputError
from evensplit.inputs.frame_types import Frame, as_pandas
from evensplit.options.columns import ColumnOptions

GIVEN = "a table"
"""Stands in for the file path in `SplitOptions.fixed` when a fixed subset is a DataFrame."""

Columns = Hashable | Iterable[Hashable] | None


def fixed_frames(fixed: Mapping[Any, Frame] | None) -> dict[str, pd.DataFrame]:
    frames = {str(name): as_pandas(own, f"fixed[{name!r}]") for name, own in (fixed or {}).items()}
    for name, frame in frames.items():
        if not name or "/" in name:
            raise InputError(f"A fixed subset needs a name with no slash, but one is {name!r}.")
        if not len(frame):
            raise InputError(f"The fixed subset {name!r} has no rows.")
    return frames


def column_options(**given: Any) -> tuple[ColumnOptions, dict[str, Any]]:
    """Separate keyword arguments into validated `ColumnOptions` and a dict of the others."""
    own = {name: given.pop(name) for name in ColumnOptions.model_fields if name in given}
    return ColumnOptions.of(**own), given
