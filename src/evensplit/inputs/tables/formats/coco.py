"""Reads and writes COCO files, as a row per image labelled with its object count per class."""

import gc
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
from pydantic_core import from_json, to_json

from evensplit.errors import some_of
from evensplit.inputs.partition import HintedTable, Hints
from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.formats.json_text import parse_document, read_text
from evensplit.inputs.tables.routing import Target, check_rows_exist
from evensplit.inputs.tables.values import table_of_objects

LABEL_COLUMN = "objects"

Document = dict[str, Any]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause garbage collection, which takes longer than the parsing and finds nothing in JSON."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@_collector_paused()
def read(file: StoredFile) -> HintedTable:
    document = _load(file)
    images, counts = document["images"], _objects_per_class(file, document)
    table = table_of_objects(file, images)
    if not images:
        table = pa.table({"id": pa.array([], pa.int64()), "file_name": pa.array([], pa.string())})
    labels = LABEL_COLUMN if LABEL_COLUMN not in table.column_names else f"{LABEL_COLUMN}_per_class"
    column = pa.array([counts[image["id"]] for image in images], pa.map_(pa.string(), pa.int32()))
    # Exports number their images afresh, so the file's name is the steadier key.
    file_names = {str(image["file_name"]) for image in images if image.get("file_name")}
    key = "file_name" if len(file_names) == len(images) else "id"
    classes = {
        str(id_): name for id_, name in _class_names(document.get("categories") or []).items()
    }
    hints = Hints(key, labels, key_is_local=key == "id", class_numbers=classes, row_unit="image")
    return HintedTable(table.append_column(labels, column), hints)


@_collector_paused()
def write(file: StoredFile, targets: Sequence[Target]) -> None:
    """Write a COCO file for each subset, with only that subset's images.

    Entries of top-level lists whose `image_id` is another image's are dropped. The rest is copied.
    """
    dump: Callable[[Document], bytes]
    try:
        document, dump = from_json(read_text(file)), partial(to_json, ensure_ascii=True)
    except ValueError:  # Only the slower library takes half of a surrogate pair.
        document, dump = json.loads(read_text(file)), _dump
    images = document["images"]
    check_rows_exist(file, targets, len(images))
    for stream, rows in targets:
        kept = [images[row] for row in rows]
        others = {image["id"] for image in images} - {image["id"] for image in kept}
        subset = {name: _without_images(value, others) for name, value in document.items()}
        stream.write(dump(subset | {"images": kept}))


def _dump(document: Document) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def is_table(document: Any) -> bool:
    return (
        isinstance(document, dict)
        and isinstance(document.get("images"), list)
        and any(isinstance(document.get(name), list) for name in ("annotations", "categories"))
    )


def _load(file: StoredFile) -> Document:
    document = parse_document(file)
    if not is_table(document):
        raise file.refusal(
            "this is not COCO, which has the lists `images` and `annotations`. "
            "A table is an array of objects. Save it so, or move the file out of the input."
        )
    for name in ("images", "categories"):
        ids = Counter(_id(item, "id") for item in document.get(name) or ())
        if None in ids:
            raise file.refusal(f"every entry of `{name}` needs an `id`.")
        if repeated := [id_ for id_, count in ids.items() if count > 1]:
            raise file.refusal(f"`{name}` repeats the id {some_of(repeated)}. Make ids unique.")
    return document


def _objects_per_class(file: StoredFile, document: Document) -> dict[Any, dict[str, int]]:
    classes = _class_names(document.get("categories") or [])
    counts: dict[Any, dict[str, int]] = {image["id"]: {} for image in document["images"]}
    for annotation in document.get("annotations") or ():
        if (found := counts.get(image_id := _id(annotation, "image_id"))) is None:
            raise file.refusal(
                f"an annotation has the `image_id` {image_id!r}, which `images` lacks, so no "
                "subset could hold it. Add the image, or remove the annotation."
            )
        segments = annotation.get("segments_info")  # Panoptic files list an image's objects here.
        for item in segments if isinstance(segments, list) else (annotation,):
            if (class_id := _id(item, "category_id")) is None:
                continue
            if (name := classes.get(class_id)) is None:
                raise file.refusal(
                    f"an annotation has the `category_id` {class_id!r}, which `categories` "
                    "lacks. Add the category."
                )
            if not item.get("iscrowd"):  # COCO's scores leave crowds out.
                found[name] = found.get(name, 0) + 1
    return counts


def _class_names(categories: list[Document]) -> dict[Any, str]:
    names = {item["id"]: str(item.get("name") or item["id"]) for item in categories}
    uses = Counter(names.values())
    return {id_: name if uses[name] == 1 else f"{name} ({id_})" for id_, name in names.items()}


def _without_images(value: Any, image_ids: set[Any]) -> Any:
    if not isinstance(value, list):
        return value
    return [item for item in value if _id(item, "image_id") not in image_ids]


def _id(item: Any, field: str) -> int | float | str | None:
    value = item.get(field) if isinstance(item, dict) else None
    return value if isinstance(value, (int, float, str)) else None
