"""Small helpers that build compact tables and read them back in plain Python."""

import pyarrow as pa

from evensplit.api.frame_tables import compact_frame
from evensplit.inputs.partition import Hints
from evensplit.links.digests import digest_partition, merge_digests
from evensplit.links.finding import find_links
from evensplit.options.columns import ColumnOptions


def compact(*partitions, known=None, **options):
    """Merge partitions given as Arrow tables or as dicts of columns. They are named p0, p1, ..."""
    chosen = ColumnOptions.of(**options)
    digests = {}
    for number, table in enumerate(map(pa.table, partitions)):
        hints = {name.decode(): it.decode() for name, it in (table.schema.metadata or {}).items()}
        digests[f"p{number}"] = digest_partition(table, f"p{number}", chosen, known, Hints(**hints))
    table = merge_digests(digests, chosen, known)
    return find_links(table, chosen).join(table)


def linked(frame, options):
    """A DataFrame's compact table, with its units, and its links."""
    table = compact_frame(frame, options)
    links = find_links(table, options)
    return links.join(table), links


def roles(table):
    return {column.name: (column.role, column.kind) for column in table.schema.columns}


def label_rows(variables):
    """Each row's counts, by label name."""
    labels = variables.labels
    return [
        {name: count for name, count in zip(labels.names, row, strict=True) if count}
        for row in labels.counts.toarray().tolist()
    ]


def tag_sets(variables):
    return [set(row) for row in label_rows(variables)]


def feature_values(table, name):
    """Each row's value or category, for a column in which every value has its own code."""
    variables = table.variables
    place = [column.name for column in variables.columns].index(name)
    column = variables.columns[place]
    values = list(column.categories) or column.lows.tolist()
    return [None if code == 255 else values[code] for code in variables.codes[:, place]]
