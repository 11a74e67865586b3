"""Decides whether to split the tables or the images or audio, in a folder that holds both."""

from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from evensplit.errors import InputError
from evensplit.inputs.samples.layout import Sample
from evensplit.inputs.samples.paths import stem_of
from evensplit.inputs.samples.recognition import Recognised
from evensplit.inputs.tables.table_file import TableFile

FEWEST_SAMPLES = 10
"""Fewer images than this beside a table are taken for its figures, and not for the input.

Lower accepts smaller sets of images, and takes more figures for data.
"""


def possible_tables(found: Recognised, sizes: Mapping[str, int]) -> list[str]:
    """List the files in a folder of images or audio that might be tables to split in their place.

    These are the files that belong to no sample. Files paired with an image or recording are added
    only if they are few, or if the tables among them are large. `sizes` are bytes by file.
    """
    sides = [side for sample in found.samples for side in sample.sides.values()]
    tables = (side for side in sides if side.lower().endswith((".csv", ".parquet", ".jsonl")))
    are_large = sum(map(sizes.__getitem__, tables)) > _size_of(found, sizes)
    return found.others + (sides if are_large or len(sides) < FEWEST_SAMPLES else [])


def are_strays(tables: Sequence[TableFile], found: Recognised, sizes: Mapping[str, int]) -> bool:
    """Whether `tables` are incidental files in a folder whose real data is images or audio."""
    layout, samples = found.layout, found.samples
    could_be_figures = layout.medium == "image" and not layout.sides
    return (
        (len({sample.label for sample in samples}) > 1 or not could_be_figures)
        and len(samples) >= FEWEST_SAMPLES
        and sum(table.size for table in tables) < _size_of(found, sizes)
        and not _name_most(tables, samples)
    )


def _size_of(found: Recognised, sizes: Mapping[str, int]) -> int:
    return sum(sizes[sample.path] for sample in found.samples)


def _name_most(tables: Sequence[TableFile], samples: Sequence[Sample]) -> bool:
    stems = pa.array({stem_of(sample.name) for sample in samples}, pa.string())
    named = set()
    for column in (column for table in tables for column in _id_columns(table)):
        bare = pc.replace_substring_regex(column, r"^.*[/\\]|\.[A-Za-z]\w{1,3}$", "")
        named.update(stems.filter(pc.is_in(stems, bare)).to_pylist())
    return len(named) > len(stems) / 2


def _id_columns(file: TableFile) -> list[pa.ChunkedArray]:
    try:
        columns = file.read().table.columns
    except InputError:
        return []
    kinds = (pa.types.is_string, pa.types.is_large_string, pa.types.is_integer)
    return [it.cast(pa.string()) for it in columns if any(is_kind(it.type) for is_kind in kinds)]
