"""Which of a partition's columns are sketched, and how."""

import pyarrow as pa

from evensplit.columns.inference.decisions import Request
from evensplit.columns.parsing.messages import first_questions
from evensplit.columns.parsing.prose import sketch_prose
from evensplit.columns.sketch_columns import sketch_name
from evensplit.links.embeddings.vectors import read_vectors
from evensplit.options.columns import ColumnOptions

_MAY_BE_TEXT = (None, "feature", "unused", "id", "text")


def sketch_column(
    cells: pa.Array, identity: str, request: Request, options: ColumnOptions, partition: str
) -> dict[str, pa.Array]:
    """The columns that the digest gains for this one, which for most is none."""
    if request.role == "embeddings":
        vectors = read_vectors(cells, f"the column {request.name!r} of {partition}")
        return {sketch_name("embedding", identity): vectors}
    if options.near_copies == "apart" or request.role not in _MAY_BE_TEXT or request.is_stated:
        return {}
    sketches = {"text": sketch_prose(cells, request.name)}
    # Two chats that answer one question differently are not alike as a whole.
    if (questions := first_questions(cells)) is not None:
        sketches["question"] = sketch_prose(questions, question_name(request.name))
    return {sketch_name(kind, identity): one for kind, one in sketches.items() if one is not None}


def question_name(column: str) -> str:
    """The first questions of a column of chats count as a column of text, under this name."""
    return f"{column} (first question)"
