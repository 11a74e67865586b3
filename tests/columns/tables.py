"""Small helpers that build compact tables and read them back in plain Python."""

import pyarrow as pa

from evensplit.columns.merging import merge_partitions
from evensplit.columns.reduction import reduce_partition
from evensplit.options.columns import ColumnOptions


def compact(*partitions, known=None, **options):
    """Merge partitions given as Arrow tables or as dicts of columns. They are named p0, p1, ..."""
    chosen = ColumnOptions.of(**options)
    digests = {
        f"p{number}": reduce_partition(pa.table(columns), f"p{number}", chosen, known)
        for number, columns in enumerate(partitions)
    }
    return merge_partitions(digests, chosen, known)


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
