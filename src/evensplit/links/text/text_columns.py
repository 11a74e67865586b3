"""Links rows with duplicate or quoted texts, ignoring texts that are too short or too common."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evensplit.columns.parsing.messages import question_name
from evensplit.columns.parsing.prose import SENTENCE, SHORT, is_free_text
from evensplit.errors import counted, quoted
from evensplit.links.forest import Pairs, union
from evensplit.links.link_sets import LinkSet
from evensplit.links.pair_sets import fit_to_tighten, pair_links
from evensplit.links.text.linking import Wording, find_quotes, own_wording
from evensplit.links.text.partition_texts import HOSTS
from evensplit.links.text.sketches import SCHEMA, sketch_folded
from evensplit.model.agreement import are_divided, number_label_sets
from evensplit.model.buffers import TEXT, codes_of
from evensplit.model.compact import CompactTable
from evensplit.options.columns import ColumnOptions

_STOCK_ROWS, _STOCK_SHARE, _STOCK_SHARE_OF_SHORT = 10, 0.1, 0.02
"""A text in more rows than this count and share, such as a system prompt, is boilerplate.

The lower share applies to short texts.
"""
_ACROSS = -1


class _Column(NamedTuple):
    sketches: pa.Table
    """The fingerprints of each partition's distinct texts, one chunk per partition."""
    places: NDArray[np.int64]
    """For each row, its text's index in `sketches`, or -1 if it has no text in this column."""
    texts: NDArray[np.intp]
    """Per row: a number that equal texts share."""
    forms: NDArray[np.int8]
    links: NDArray[np.bool_]
    """For each row, whether its text may be used to link it to other rows."""
    n_exempt: int = 0
    """The number of rows whose text is too short or too common to link them to others."""

    @property
    def is_prose(self) -> NDArray[np.bool_]:
        return self.links & (self.forms != SHORT)


class _Items(NamedTuple):
    """The distinct texts of all columns, concatenated, with the quotes found among them."""

    rows: NDArray[np.int32]
    """For each text, the first row that has it. -1 if it is a repeat, or must not link rows."""
    columns: NDArray[np.intp]
    is_prose: NDArray[np.bool_]
    wording: Wording
    quotes: Pairs
    stock: NDArray[np.intp]
    """The indices of the texts that so many others quote that they count as boilerplate."""

    def near_copies(self, is_chosen: NDArray[np.bool_], similarity: float) -> Pairs:
        items = np.flatnonzero(is_chosen & (self.rows >= 0))
        link = partial(self.wording.near_copies, items)
        return fit_to_tighten(link, similarity, len(items)).among(items)


def link_text_columns(table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
    """Yield the links between rows with duplicate or quoted texts.

    There is a set per text column, so that each can be dropped alone, and one across columns.
    """
    if not (columns := _linking_columns(table)):
        return
    searched = [*columns.values(), *_host_columns(table)]
    items = _search(table, searched, options.similarity)
    # A chat's first question is no other column than the chat.
    homes = {name: name for name in columns} | {question_name(name): name for name in columns}
    home_of = np.array([list(columns).index(homes[name]) for name in columns])
    # Host columns come last, and their quotes go with the column that is quoted.
    one, other = items.columns[[items.quotes.first, items.quotes.second]]
    other = np.where(other < len(columns), other, one)
    owners = np.where(home_of[one] == home_of[other], home_of[one], _ACROSS)
    owners = np.where(one == other, one, owners)
    equal = list(map(_equal_rows, searched))

    def among_rows(pairs: Pairs, *more: Pairs) -> Pairs:
        """Convert pairs of texts to pairs of rows, adding `more` and the rows that repeat them."""
        ends = np.append(pairs.first, pairs.second)
        repeats = [
            own.where(np.isin(own.first, items.rows[ends[items.columns[ends] == number]]))
            for number, own in enumerate(equal)
        ]
        return union(*more, *repeats, pairs.among(items.rows))

    for number, (name, column) in enumerate(columns.items()):
        near = items.near_copies(items.columns == number, options.similarity)
        pairs = among_rows(union(near, items.quotes.where(owners == number)), equal[number])
        exempt = _exemptions(name, column, items, items.columns == number)
        yield replace(pair_links(name, pairs, options), exempt=exempt)
    if len(names := sorted({homes[name] for name in columns})) > 1:
        near = items.near_copies(items.is_prose, options.similarity)
        ends = home_of[items.columns[[near.first, near.second]]]
        pairs = union(near.where(ends[0] != ends[1]), items.quotes.where(owners == _ACROSS))
        yield pair_links("+".join(names), among_rows(pairs), options)


def linking_texts(table: CompactTable) -> dict[str, pa.ChunkedArray]:
    """Return, by column, the normalised texts by which duplicate rows are found, without copying.

    A row whose text is not used for that is null.
    """
    kept = {}
    for name, column in _linking_columns(table).items():
        chunks = table.sketches["text"][name].chunks
        links = np.split(column.links, np.cumsum(list(map(len, chunks)))[:-1])
        texts = [
            pa.DictionaryArray.from_arrays(
                pc.if_else(own, one.indices, None), one.dictionary.field("folded")
            )
            for one, own in zip(chunks, links, strict=True)
        ]
        kept[name] = pa.chunked_array(texts, pa.dictionary(pa.int32(), TEXT))
    return kept


def link_kept_texts(table: CompactTable, kept: pa.Array, options: ColumnOptions) -> Pairs:
    """Find copies and quotes among the table's texts and `kept`, texts stored by earlier runs.

    Returns pairs of rows. The stored texts are numbered after the table's rows.
    """
    sketches = sketch_folded(kept.fill_null(""))
    places = np.append(np.full(table.n_rows, -1), np.arange(len(kept)))
    forms = np.full(len(kept), SENTENCE, np.int8)
    columns = [*_linking_columns(table).values(), _column_of(sketches, places, forms)]
    items = _search(table, columns, options.similarity)
    found = union(items.near_copies(items.rows >= 0, options.similarity), items.quotes)
    return union(found.among(items.rows), *map(_equal_rows, columns))


def _linking_columns(table: CompactTable) -> dict[str, _Column]:
    label_sets = number_label_sets(table.variables.labels.counts)
    read = {name: _read(cells) for name, cells in sorted(table.sketches["text"].items())}
    columns = {name: one for name, one in read.items() if _may_link(one, label_sets)}
    n_texts = np.sum([column.is_prose for column in columns.values()], axis=0)
    return {
        name: _without_stock(column, n_texts == column.is_prose, label_sets)
        for name, column in columns.items()
    }


def _host_columns(table: CompactTable) -> Iterator[_Column]:
    """Yield the text columns that serve only to find quotes of other columns' texts within them.

    Only prose that few rows repeat is marked for searching.
    """
    for column in map(_read, table.sketches.get(HOSTS, {}).values()):
        n_rows = np.bincount(column.texts)[column.texts]
        is_rare = n_rows <= max(_STOCK_ROWS, _STOCK_SHARE * len(n_rows))
        yield column._replace(
            links=column.is_prose & is_rare, forms=np.full_like(column.forms, SHORT)
        )


def _read(cells: pa.ChunkedArray) -> _Column:
    distinct = pa.chunked_array([one.dictionary for one in cells.chunks], cells.type.value_type)
    fields = pa.table(distinct.flatten(), names=distinct.type.names)
    starts = np.cumsum([0, *(len(one.dictionary) for one in cells.chunks)])
    codes = map(codes_of, cells.chunks)
    places = [np.where(own < 0, -1, own + start) for own, start in zip(codes, starts, strict=False)]
    return _column_of(
        fields.select(SCHEMA.names), np.concatenate(places), fields["form"].to_numpy()
    )


def _column_of(sketches: pa.Table, places: NDArray, forms: NDArray[np.int8]) -> _Column:
    hashes, forms = np.append(sketches["hash"], np.uint64(0)), np.append(forms, np.int8(SHORT))
    texts = np.unique(hashes, return_inverse=True)[1]
    return _Column(sketches, places, texts[places], forms[places], hashes[places] != 0)


def _may_link(column: _Column, label_sets: NDArray[np.intp]) -> bool:
    """Whether a column is free text, rather than category names or descriptions of classes."""
    is_prose = column.is_prose
    texts, label_sets = column.texts[is_prose], label_sets[is_prose]
    n_texts = int(np.count_nonzero(np.bincount(texts)))
    if len(texts) > 2 * n_texts and not are_divided(label_sets, texts).any():
        return False
    return is_free_text((column.forms * is_prose)[column.places >= 0], n_texts)


def _without_stock(column: _Column, is_alone: NDArray, label_sets: NDArray[np.intp]) -> _Column:
    """Return `column` with short or very common texts no longer marking their rows as duplicates.

    A text still counts where it is the row's only one (`is_alone`). If it is common, it must then
    also not be short, and have the same labels (`label_sets`) on all its rows, as copies do.
    """
    is_short, n_rows = column.forms == SHORT, np.count_nonzero(column.places >= 0)
    most = np.maximum(_STOCK_ROWS, np.where(is_short, _STOCK_SHARE_OF_SHORT, _STOCK_SHARE) * n_rows)
    is_common = np.bincount(column.texts)[column.texts] > most
    is_copy = is_alone & ~is_short & ~are_divided(column.texts, label_sets)[column.texts]
    links = column.links & np.where(is_common, is_copy, is_alone | ~is_short)
    return column._replace(links=links, n_exempt=int(column.links.sum() - links.sum()))


def _search(table: CompactTable, columns: list[_Column], similarity: float) -> _Items:
    sizes = [len(column.sketches) for column in columns]
    rows, (is_prose, is_fixed) = np.full(sum(sizes), -1, np.int32), np.zeros((2, sum(sizes)), bool)
    fixed_rows = slice(table.n_input, table.n_rows)
    for column, start in zip(columns, np.cumsum([0, *sizes]), strict=False):
        firsts = np.flatnonzero(_first_rows(column) == np.arange(len(column.texts)))
        items = start + column.places[firsts]
        rows[items], is_prose[items] = firsts, column.is_prose[firsts]
        is_fixed[items] = np.isin(column.texts[firsts], column.texts[fixed_rows])
    hashes = np.concatenate([column.sketches["hash"] for column in columns]) * (rows >= 0)
    wording, pairs = own_wording([column.sketches for column in columns], hashes)
    is_fixed = np.isin(hashes, hashes[is_fixed])
    found = find_quotes(wording, pairs.where(is_prose[pairs.needles]), rows, is_fixed, similarity)
    return _Items(rows, np.arange(len(sizes)).repeat(sizes), is_prose, wording, *found)


def _first_rows(column: _Column) -> NDArray[np.int32]:
    """For each row, the first row with the same text, or -1 if its text may not link rows."""
    rows = np.flatnonzero(column.links)[::-1]
    first_row = np.empty(column.texts.max() + 1, np.int32)
    first_row[column.texts[rows]] = rows
    return np.where(column.links, first_row[column.texts], -1)


def _equal_rows(column: _Column) -> Pairs:
    firsts = _first_rows(column)
    rows = np.arange(len(firsts), dtype=np.int32)
    return Pairs(firsts, rows, np.ones(len(rows), np.float32)).where(
        column.links & (firsts != rows)
    )


def _exemptions(name: str, column: _Column, items: _Items, is_own: NDArray[np.bool_]) -> str:
    n_stock, found = int(is_own[items.stock].sum()), []
    if column.n_exempt:
        found.append(f"{counted(column.n_exempt, 'row')} whose {quoted(name)} is short or common")
    if n_stock:
        found.append(f"quotes of {counted(n_stock, 'text')} in {quoted(name)} that many rows hold")
    if items.wording.is_cut[is_own].any() and not name.endswith(question_name("")):
        found.append(f"wording that many texts in {quoted(name)} share")
    return "; ".join(found)
