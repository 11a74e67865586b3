"""Lazy columns, read only when the merge needs them, so that few are in memory at once."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from evensplit.columns.stacking import Stack

Readers = Mapping[str, Callable[..., pa.Array]]
"""A loader for each column that a partition's digest does not hold in full, by column identity.

Called with a number n, a loader reads only the first n cells.
"""


class _Pieces(dict[str, list[Any]]):
    """A dict of each column's pieces, which calls any lazy piece's loader on access."""

    def __getitem__(self, identity: str) -> list[pa.Array]:
        return _read(super().get(identity, []))

    def get(self, identity: str, default: Any = None) -> Any:
        return _read(super().get(identity, [])) or default

    def pop(self, identity: str, *default: Any) -> Any:
        return _read(super().pop(identity, *default) or [])


def with_deferred(stack: Stack, deferred: Mapping[str, Readers]) -> Stack:
    """Replace the placeholder pieces in `stack` with the loaders in `deferred`, given by
    partition.
    """
    if not any(deferred.values()):
        return stack
    filled = [name for name, n_rows in stack.partitions.items() if n_rows]
    for position, name in enumerate(filled):
        for identity, read in deferred.get(name, {}).items():
            if identity in stack.names and identity not in stack.left_out:
                stack.pieces[identity][position] = read
    return replace(stack, pieces=_Pieces(stack.pieces))


def first_cells(stack: Stack, identity: str, length: int) -> pa.Array:
    """The head of a column, without reading the rest."""
    piece: Any = dict.get(stack.pieces, identity, [pa.nulls(0)])[0]
    return piece(length) if callable(piece) else piece[:length]


def _read(pieces: list[Any]) -> list[pa.Array]:
    return [piece() if callable(piece) else piece for piece in pieces]
