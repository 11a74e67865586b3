"""Datasets that save dataclasses and pydantic models as JSON, Parquet, Arrow and NumPy files.

The catalog names the type, and the files hold only fields. So a class may move, and opening a run's
folder runs no code from it.
"""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from typing import Any, get_args, get_type_hints

import numpy as np
import pandas as pd
import pyarrow as pa
from kedro.utils import load_obj
from kedro_datasets._typing import JSONPreview
from pydantic import BaseModel
from scipy.sparse import csr_array

from evensplit.datasets.base import StoredDataset
from evensplit.errors import InputError
from evensplit.model.buffers import release_memory

INDEX = "record.json"
_INLINE_VALUES = 256
"""Shorter arrays go in the JSON index. A higher limit means fewer files, and slower parsing."""
_ROWS_WORTH_THREADS = 500_000
"""Compress on threads above this many rows. Below it, starting them costs more than it saves."""
_ROWS_WORTH_HOLDING = 1_000_000
"""A saved object with more DataFrame rows than this is not kept in memory.

It is read back from disk, which takes time but frees memory between nodes.
"""


class ModelDataset(StoredDataset):
    """A pydantic model, as one JSON file."""

    def __init__(self, *, model: str, **rest: Any) -> None:
        super().__init__(**rest)
        self._model = model

    def load(self) -> Any:
        with self._open() as file:
            return load_obj(self._model).model_validate_json(file.read())

    def save(self, data: BaseModel) -> None:
        with self._create() as file:
            file.write(data.model_dump_json(indent=2).encode())

    def preview(self) -> JSONPreview:
        return JSONPreview(self.load().model_dump_json())


class RecordDataset(StoredDataset):
    """A dataclass, as a folder with a file for each large field.

    Later nodes in the same process get the saved object from memory, unless it is so large that
    holding it would take memory from the nodes in between.
    """

    def __init__(self, *, model: str, **rest: Any) -> None:
        super().__init__(**rest)
        self._model = model
        self._saved: Any = None
        self._is_bulky = False

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_saved": None}

    def load(self) -> Any:
        if self._saved is not None:
            return self._saved
        if self._is_bulky:
            release_memory(thoroughly=True)
        with self._open(INDEX) as file:
            return self._decode(json.load(file), load_obj(self._model))

    def save(self, data: Any) -> None:
        index = self._encode(data, "")
        with self._create(INDEX) as file:  # Last, so that it marks a complete save.
            file.write(json.dumps(index).encode())
        frames = (it for it in vars(data).values() if isinstance(it, pd.DataFrame))
        self._is_bulky = sum(map(len, frames)) > _ROWS_WORTH_HOLDING
        self._saved = None if self._is_bulky else data

    def _release(self) -> None:
        self._saved = None

    def _exists(self) -> bool:
        fs, path = self._locate(INDEX)
        return bool(fs.exists(path))

    def _encode(self, value: Any, place: str) -> Any:
        def inside(part: Any, name: object) -> Any:
            return self._encode(part, f"{place}.{name}".lstrip("."))

        match value:
            case None | bool() | int() | float() | str():
                return value
            case np.generic():
                return value.item()
            case np.ndarray() if value.ndim == 1 and value.size <= _INLINE_VALUES:
                return {"values": value.tolist(), "dtype": value.dtype.str}
            case np.ndarray() | pd.DataFrame() | pa.Array() | pa.ChunkedArray():
                return self._store(value, place)
            case csr_array():
                parts = [inside(getattr(value, it), it) for it in ("data", "indices", "indptr")]
                return {"sparse": parts, "shape": value.shape}
            case BaseModel():
                return {"fields": value.model_dump(mode="json")}
            case Mapping():  # Users' names are the keys, so positions name the files.
                return {"mapping": {key: inside(value[key], at) for at, key in enumerate(value)}}
            case _ if dataclasses.is_dataclass(value):
                names = [field.name for field in dataclasses.fields(value)]
                return {"fields": {name: inside(getattr(value, name), name) for name in names}}
        items = [inside(item, position) for position, item in enumerate(value)]
        return {"tuple": items} if isinstance(value, tuple) else items

    def _decode(self, code: Any, hint: Any) -> Any:
        match code:
            case list():
                return [self._decode(item, hint) for item in code]
            case {"tuple": items}:
                return tuple(self._decode(items, hint))
            case {"values": values, "dtype": dtype}:
                return np.array(values, dtype=dtype)
            case {"file": name, "chunked": chunked}:
                return self._fetch(name, chunked)
            case {"sparse": parts, "shape": shape}:
                return csr_array(tuple(self._decode(parts, hint)), shape=tuple(shape))
            case {"mapping": items}:
                return {key: self._decode(item, hint) for key, item in items.items()}
            case {"fields": fields}:
                return self._build(fields, hint)
        return code

    def _build(self, fields: dict[str, Any], hint: Any) -> Any:
        """Rebuild a dataclass or pydantic model from its stored `fields`.

        Its class is the first in the type `hint` that is a model, or a dataclass with exactly those
        fields. Raises if there is none.
        """
        for kind in _types_in(hint):
            if issubclass(kind, BaseModel):
                return kind.model_validate(fields)
            if getattr(kind, "__dataclass_fields__", {}).keys() == fields.keys():
                hints = get_type_hints(kind)
                return kind(**{name: self._decode(it, hints[name]) for name, it in fields.items()})
        raise InputError(
            f"{self._url} was written by another version of evensplit. "
            "`kedro run --pipelines report` makes it again, for the same split."
        )

    def _store(self, value: Any, place: str) -> dict[str, Any]:
        suffix = {np.ndarray: "npy", pd.DataFrame: "parquet"}.get(type(value), "arrow")
        if suffix == "npy" and value.ndim == 1 and value.dtype in (bool, np.int16):
            suffix = "packed"  # Flags and subset numbers shrink to a few bits a row.
        with self._create(name := f"{place}.{suffix}") as file:
            if suffix == "packed":
                _write_arrow(pa.table({"values": value}), file, "zstd")
            elif suffix == "npy":
                np.save(file, value, allow_pickle=False)
            elif suffix == "parquet":
                value.to_parquet(file, index=False)
            else:
                _write_arrow(pa.table({"values": value}), file)
        return {"file": name, "chunked": isinstance(value, pa.ChunkedArray)}

    def _fetch(self, name: str, chunked: bool) -> Any:
        with self._open(name) as file:
            if name.endswith(".npy"):
                return np.load(file, allow_pickle=False)
            if name.endswith(".parquet"):
                return pd.read_parquet(file)
            values = pa.ipc.open_stream(file).read_all()["values"]
        if name.endswith(".packed"):
            return np.array(values)
        return values if chunked else values.combine_chunks()


def _write_arrow(table: pa.Table, file: Any, compression: str | None = "lz4") -> None:
    is_long = len(table) > _ROWS_WORTH_THREADS
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=is_long)
    with pa.ipc.new_stream(file, table.schema, options=options) as writer:
        writer.write_table(table)


def _types_in(hint: Any) -> Iterator[type]:
    if isinstance(hint, type):
        yield hint
    for argument in get_args(hint):
        yield from _types_in(argument)
