"""Rejects a table that ends in a row of totals, which would turn 0/1 labels into counts."""

import math
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa

from evensplit.inputs.storage import StoredFile

_CAPTION = re.compile(r"(?i)\s*(?:grand total|totals?|sum|summe|gesamt)\s*:?\s*")


def refuse_totals(file: StoredFile, table: pa.Table) -> None:
    if file.options.header != "infer" or len(table) < 3:
        return
    last = (column[-1].as_py() for column in table.columns)
    caption = str(next((cell for cell in last if cell is not None), ""))
    if _CAPTION.fullmatch(caption) and any(_adds_up(cells.to_pylist()) for cells in table.columns):
        raise file.refusal(
            f"the last row, {caption!r}, holds the totals of the rows above it. Remove it, or "
            "keep it with --set load_args.header=0."
        )


def _adds_up(cells: list[Any]) -> bool:
    with suppress(ValueError):
        *parts, total = (float(str(cell or 0).replace(",", ".")) for cell in cells)
        return total > max(parts) and math.isclose(sum(parts), total, rel_tol=1e-3)
    return False
