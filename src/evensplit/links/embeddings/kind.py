"""Links rows with near-duplicate embeddings. The search code is imported only if there are any."""

from collections.abc import Iterator, Mapping
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from evensplit.links.embeddings.vectors import matrix_of, read_vectors, require_one_width
from evensplit.links.forest import Pairs
from evensplit.links.link_kind import NEAR_COPIES, LinkKind, PartitionCells, Pieces
from evensplit.links.link_sets import LinkSet
from evensplit.links.pair_sets import fit_to_tighten, pair_links
from evensplit.model.buffers import plain
from evensplit.model.compact import ColumnRole, CompactTable
from evensplit.options.columns import ColumnOptions


class EmbeddingLinks(LinkKind):
    name, reason, words, rank = "embedding", "near_copy", NEAR_COPIES, 2

    def sketch(
        self, partition: PartitionCells, options: ColumnOptions
    ) -> Iterator[tuple[str, str, pa.Array]]:
        for column in [it.name for it in partition.requests.values() if it.role == "embeddings"]:
            place = f"the column {column!r} of {partition.name}"
            yield self.name, column, read_vectors(plain(partition.table[column]), place)

    def join(self, pieces: Pieces, roles: Mapping[str, ColumnRole]) -> None:
        for column, vectors in pieces.get(self.name, {}).items():
            require_one_width(vectors, f"the column {column!r}")

    def link(self, table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
        for column, vectors in self.keep(table).items():
            from evensplit.links.embeddings.near_vectors import link_embeddings

            link = partial(link_embeddings, matrix_of(vectors.chunks))
            pairs = fit_to_tighten(link, options.embedding_similarity, len(vectors))
            yield pair_links(column, pairs, options)

    def keep(self, table: CompactTable) -> Mapping[str, pa.ChunkedArray]:
        return table.sketches.get(self.name, {})

    def link_kept(
        self, table: CompactTable, kept: pa.ChunkedArray, options: ColumnOptions
    ) -> Pairs:
        for vectors in self.keep(table).values():  # Only one column can be named.
            from evensplit.links.embeddings.near_vectors import link_embeddings

            # Vectors of another length come from another model, and cannot be compared.
            width = pc.max(pc.list_value_length(vectors))
            alike = pc.if_else(pc.equal(pc.list_value_length(kept), width), kept, None)
            pieces = [*vectors.chunks, *alike.chunks]
            return link_embeddings(matrix_of(pieces), options.embedding_similarity)
        return Pairs.none()
