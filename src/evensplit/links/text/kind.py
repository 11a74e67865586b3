"""Links rows with duplicate texts. The slow imports are made only if a table has free text."""

from collections.abc import Iterator, Mapping

import pyarrow as pa

from evensplit.columns.parsing.messages import first_questions, question_name, system_prompts
from evensplit.links.forest import Pairs
from evensplit.links.link_kind import NEAR_COPIES, LinkKind, PartitionCells, Pieces
from evensplit.links.link_sets import LinkSet
from evensplit.links.text.partition_texts import HOSTS, join_prose, sketch_prose
from evensplit.model.buffers import is_number, plain
from evensplit.model.compact import ColumnRole, CompactTable
from evensplit.options.columns import ColumnOptions

_MAY_BE_TEXT = (None, "feature", "unused", "id", "text")
_QUESTION, _SYSTEM = "question", "system"


class TextLinks(LinkKind):
    name, reason, words, rank = "text", "near_copy", NEAR_COPIES, 2

    def sketch(
        self, partition: PartitionCells, options: ColumnOptions
    ) -> Iterator[tuple[str, str, pa.Array]]:
        if options.near_copies == "apart":
            return
        reduced = partition.reduced_columns()
        for identity, request in partition.requests.items():
            column = reduced.get(identity, partition.table[request.name])
            if request.role not in _MAY_BE_TEXT or request.is_stated or is_number(column.type):
                continue
            cells = column.chunk(0) if identity in reduced and len(column) else plain(column)
            sketches = {self.name: sketch_prose(cells, request.name)}
            # Two chats that answer one question differently are not alike as a whole.
            if (questions := first_questions(cells)) is not None:
                sketches[_QUESTION] = sketch_prose(questions, question_name(request.name))
            if (prompts := system_prompts(cells)) is not None:
                sketches[_SYSTEM] = sketch_prose(prompts, request.name)
            yield from ((it, request.name, one) for it, one in sketches.items() if one is not None)

    def join(self, pieces: Pieces, roles: Mapping[str, ColumnRole]) -> None:
        joined, others = {}, {}
        for sketch in (_QUESTION, self.name, _SYSTEM):
            for column, own in pieces.pop(sketch, {}).items():
                is_path = sketch == self.name and column in pieces.get("image", ())
                if is_path or roles[column].role not in ("feature", "carried"):
                    continue
                name = question_name(column) if sketch == _QUESTION else column
                if sketch != _SYSTEM and (free := join_prose(own, name)):
                    joined[name] = free
                elif sketch != _QUESTION:
                    others[column, sketch] = own
        pieces[self.name] = joined
        pieces[HOSTS] = {
            f"{column} ({sketch})": sketched
            for (column, sketch), own in others.items()
            if joined and (sketched := join_prose(own, column, if_any_sentence=True))
        }

    def link(self, table: CompactTable, options: ColumnOptions) -> Iterator[LinkSet]:
        """Yield the links between duplicate texts: a set per column, and one across columns."""
        if self.name in table.sketches:
            from evensplit.links.text.text_columns import link_text_columns

            yield from link_text_columns(table, options)

    def keep(self, table: CompactTable) -> Mapping[str, pa.ChunkedArray]:
        """Return each column's normalised texts, to store so that later runs can find copies."""
        if self.name not in table.sketches:
            return {}
        from evensplit.links.text.text_columns import linking_texts

        return linking_texts(table)

    def link_kept(
        self, table: CompactTable, kept: pa.ChunkedArray, options: ColumnOptions
    ) -> Pairs:
        if self.name not in table.sketches:
            return Pairs.none()
        from evensplit.links.text.text_columns import link_kept_texts

        return link_kept_texts(table, plain(kept), options)
