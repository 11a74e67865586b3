"""Links rows by their texts, leaving out the texts that repeat without being copies."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.columns.parsing.messages import question_name
from evensplit.columns.parsing.prose import SHORT, is_free_text
from evensplit.links.forest import Pairs, merged
from evensplit.links.link_sets import LinkSet
from evensplit.links.pair_sets import fit_to_tighten, pair_links
from evensplit.links.text.near_texts import link_texts
from evensplit.links.text.sketches import SCHEMA, sketch_folded
from evensplit.model.agreement import are_divided, number_label_sets
from evensplit.model.buffers import codes_of, plain
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions

_STOCK_ROWS, _STOCK_SHARE, _STOCK_SHARE_OF_SHORT = 10, 0.1, 0.02
"""A text in more rows than both, such as a system prompt or a placeholder, is stock wording."""


class _Column(NamedTuple):
    sketches: pa.Table
    """Of each partition's distinct texts."""
    places: NDArray[np.int32]
    """Per row: its place among the sketches."""
    texts: NDArray[np.intp]
    """Per row: a number that equal texts share."""
    forms: NDArray[np.int8]
    links: NDArray[np.bool_]
    """Per row: whether its text may link it."""

    @property
    def is_prose(self) -> NDArray[np.bool_]:
        return self.links & (self.forms != SHORT)


def link_text_columns(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    """Columns have sets of their own, so that one that links too much leaves the others whole."""
    columns = _linking_columns(table)
    for name, column in columns.items():
        yield pair_links(name, _link([column], options.similarity), options)
    if len(names := sorted(columns.keys() - set(map(question_name, columns)))) > 1:
        prose = [columns[name]._replace(links=columns[name].is_prose) for name in names]
        yield pair_links("+".join(names), _link(prose, options.similarity), options)


def linking_texts(table: CompactTable) -> dict[str, pa.Array]:
    """By column, each row's folded text, or null where that may link nothing."""
    return {
        name: plain(column.sketches["folded"]).take(pa.array(column.places, mask=~column.links))
        for name, column in _linking_columns(table).items()
    }


def link_kept_texts(table: CompactTable, kept: pa.Array, options: ColumnOptions) -> Pairs:
    """Links among the rows and some folded texts, which are numbered after them."""
    columns = list(linking_texts(table).values())
    rows = [*[np.arange(table.n_rows)] * len(columns), table.n_rows + np.arange(len(kept))]
    sketches = sketch_folded(pa.concat_arrays([*columns, kept]).fill_null(""))
    return link_texts(sketches, options.similarity).among(np.concatenate(rows))


def _linking_columns(table: CompactTable) -> dict[str, _Column]:
    label_sets = number_label_sets(table.variables.labels.counts)
    read = {name: _read(cells) for name, cells in sorted(table.sketches["text"].items())}
    columns = {name: one for name, one in read.items() if _may_link(one, label_sets)}
    n_texts = np.sum([column.is_prose for column in columns.values()], axis=0)
    return {
        name: _without_stock(column, n_texts == column.is_prose, label_sets)
        for name, column in columns.items()
    }


def _read(cells: pa.ChunkedArray) -> _Column:
    coded = cells.chunk(0)
    distinct, codes = coded.dictionary, codes_of(coded)
    sketches = pa.table([distinct.field(name) for name in SCHEMA.names], schema=SCHEMA)
    hashes = np.append(distinct.field("hash"), np.uint64(0))
    forms = np.append(distinct.field("form"), np.int8(SHORT))
    texts = np.unique(hashes, return_inverse=True)[1]
    return _Column(sketches, codes, texts[codes], forms[codes], hashes[codes] != 0)


def _may_link(column: _Column, label_sets: NDArray[np.intp]) -> bool:
    """Not the descriptions of classes, nor the names of categories."""
    is_prose = column.is_prose
    texts, label_sets = column.texts[is_prose], label_sets[is_prose]
    n_texts = int(np.count_nonzero(np.bincount(texts)))
    if len(texts) > 2 * n_texts and not are_divided(label_sets, texts).any():
        return False
    return is_free_text(column.forms * is_prose, n_texts)


def _without_stock(column: _Column, is_alone: NDArray, label_sets: NDArray[np.intp]) -> _Column:
    """A short text, such as an answer, and a common one link only rows that have no other text.

    A common one must also be prose and have the same labels throughout, as copies do.
    """
    is_short, n_rows = column.forms == SHORT, len(column.texts)
    most = np.maximum(_STOCK_ROWS, np.where(is_short, _STOCK_SHARE_OF_SHORT, _STOCK_SHARE) * n_rows)
    is_common = np.bincount(column.texts)[column.texts] > most
    is_copy = is_alone & ~is_short & ~are_divided(column.texts, label_sets)[column.texts]
    return column._replace(links=column.links & np.where(is_common, is_copy, is_alone | ~is_short))


def _link(columns: list[_Column], similarity: float) -> Pairs:
    """Pairs of rows: within one column, or else those that reach from one column to another."""
    parts = [_distinct(column) for column in columns]
    sketches = pa.concat_tables([sketches for sketches, _, _ in parts]).combine_chunks()
    rows = np.concatenate([rows for _, rows, _ in parts])
    found = fit_to_tighten(partial(link_texts, sketches), similarity, len(rows))
    if len(columns) > 1:
        column_of = np.repeat(np.arange(len(parts)), [len(rows) for _, rows, _ in parts])
        found = found.where(column_of[found.first] != column_of[found.second])
    return merged(found.among(rows), *([parts[0][2]] if len(columns) == 1 else []))


def _distinct(column: _Column) -> tuple[pa.Table, NDArray[np.int32], Pairs]:
    """The sketch and the first row of each text that may link, and links to its other rows."""
    rows = np.flatnonzero(column.links).astype(np.int32)
    first_row = np.empty(column.texts.max() + 1, np.int32)
    first_row[column.texts[rows[::-1]]] = rows[::-1]
    firsts = first_row[column.texts[rows]]
    distinct = rows[firsts == rows]
    is_whole = np.array_equal(column.places[distinct], np.arange(len(column.sketches)))
    sketches = column.sketches if is_whole else column.sketches.take(column.places[distinct])
    equal = Pairs(firsts, rows, np.ones(len(rows), np.float32)).where(firsts != rows)
    return sketches, distinct, equal
