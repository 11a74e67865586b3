"""Converts Arrow's string and binary view types, which Polars writes, to plain types and back."""

import pyarrow as pa

_VIEWED = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}
_MAY_BE_VIEWS = {*_VIEWED, pa.dictionary(pa.int8(), pa.string()).id}


def without_views(table: pa.Table) -> pa.Table:
    """Cast string and binary views to the plain types, since Arrow's `take` refuses views."""
    if not any(kind.num_fields or kind.id in _MAY_BE_VIEWS for kind in table.schema.types):
        return table
    return cast_table(table, pa.schema(map(_plain_field, table.schema), table.schema.metadata))


def _plain_field(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(map(_plain_field, kind)))
    if pa.types.is_dictionary(kind):
        values = _VIEWED.get(kind.value_type.id, kind.value_type)
        return field.with_type(pa.dictionary(kind.index_type, values, kind.ordered))
    if pa.types.is_map(kind):
        key, item = _plain_field(kind.key_field), _plain_field(kind.item_field)
        return field.with_type(pa.map_(key, item, kind.keys_sorted))
    if pa.types.is_fixed_size_list(kind):
        return field.with_type(pa.list_(_plain_field(kind.value_field), kind.list_size))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        list_of = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return field.with_type(list_of(_plain_field(kind.value_field)))
    return field.with_type(_VIEWED.get(kind.id, kind))


def cast_table(table: pa.Table, schema: pa.Schema) -> pa.Table:
    return table if table.schema == schema else table.cast(schema)
