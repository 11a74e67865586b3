"""Distributes a file's rows, block by block, among the subsets' output files."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.inputs.storage import StoredFile


class Target(NamedTuple):
    """An open output file, and the rows to write to it."""

    stream: IO[bytes]
    rows: NDArray[np.int64]
    """The numbers of the source file's rows that go to this target, in rising order."""


def route(
    file: StoredFile, blocks: Iterable[Any], targets: Sequence[Target]
) -> Iterator[tuple[IO[bytes], Any]]:
    """Yield (output stream, its rows in the block) for each of a file's `blocks` of rows, in order.

    Each of `targets` is a stream with the sorted positions, in the whole file, of the rows that it
    gets. Raises at the end if the file had too few rows.
    """
    start = 0
    for block in blocks:
        for stream, rows in targets:
            low, high = np.searchsorted(rows, (start, start + len(block)))
            if high > low:
                yield stream, pc.take(block, rows[low:high] - start, boundscheck=False)
        start += len(block)
    check_rows_exist(file, targets, start)


def check_rows_exist(file: StoredFile, targets: Sequence[Target], n_rows: int) -> None:
    """Refuse a file that now has too few rows (`n_rows`) for those that the `targets` ask for."""
    if any(len(rows) and rows[-1] >= n_rows for _, rows in targets):
        raise file.refusal("the file has lost rows since it was read. Run again.")
