"""Reads and writes YOLO data sets: a text file of objects per image, and classes in data.yaml."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import yaml

from evensplit.errors import InputError, some_of
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.layout import Layout, Sample
from evensplit.inputs.samples.measures import count_objects
from evensplit.inputs.samples.paths import (
    ANNOTATION_FOLDER,
    base_of,
    extension_of,
    lies_in,
    subset_named,
)
from evensplit.options.split import TRAIN

DATA_YAML = "data.yaml"

_OBJECT = re.compile(rb"\s*(\d{1,6}(?:\.\d*)?(?:[eE]\+?0?\d)?)(?:\s+[-+.\deE]+){4,}\s*")
_NAME_LISTS = re.compile(r"_?classes\.txt|.*\.names|_darknet\.labels", re.IGNORECASE)
_OLD_PLACES = {"path", "train", "val", "valid", "validation", "test", "minival", "download"}
_SNIFFED = 20
"""How many text files are read to recognise YOLO. More is surer, and slows every run."""


class Yolo(Layout):
    kind, fixed_folders = "YOLO", ("images", "labels")

    def classes_in(self, name: str, content: bytes) -> list[str]:
        classes = []
        for number, line in enumerate(_lines(content), start=1):
            if (found := _OBJECT.fullmatch(line)) and (class_id := float(found[1])).is_integer():
                classes.append(self._class_name(int(class_id), f"{name}, line {number}"))
            elif line.strip():
                raise InputError(
                    f"{name}, line {number}: a YOLO label is a class id and four or more numbers, "
                    "with spaces between them. Correct the line."
                )
        return classes

    def files_beside(
        self, folder: Folder, subsets: Mapping[str, Sequence[Sample]]
    ) -> dict[str, str]:
        """Return the split's data.yaml as {name: text}. It omits `path`, so the folder can move."""
        roles = _roles({name: f"{name}/images" for name, its in subsets.items() if its})
        names = self._config.get("names") or self._seen_ids(folder, subsets)
        stated = 0 if self._names else self._config.get("nc", 0)
        n_classes = max(max(names, default=-1) + 1, stated)
        listed = [names.get(number, str(number)) for number in range(n_classes)]
        config = roles | self._config | {"nc": len(listed), "names": listed}
        return {DATA_YAML: yaml.safe_dump(config, sort_keys=False, allow_unicode=True)}

    @cached_property
    def _config(self) -> dict[str, Any]:
        return yaml.safe_load(self.settings) or {}

    @cached_property
    def _names(self) -> dict[int, str]:
        names = self._config.get("names", {})
        spelt = list(names.values())
        return {id_: it if spelt.count(it) == 1 else f"{it} ({id_})" for id_, it in names.items()}

    def _class_name(self, class_id: int, place: str) -> str:
        if self._names and class_id not in self._names:
            raise InputError(
                f"{place}: the class id {class_id} is not among the set's `names`, whose ids are "
                f"{min(self._names)} to {max(self._names)}. Add the class, or correct the line."
            )
        return self._names.get(class_id, str(class_id))

    def _seen_ids(self, folder: Folder, subsets: Mapping[str, Sequence[Sample]]) -> dict[int, str]:
        objects = count_objects(self, folder, [it for own in subsets.values() for it in own])
        return {int(name): name for name in objects.keys.unique().to_pylist()}


def recognise_yolo(folder: Folder, pairs: Mapping[str, str], others: Sequence[str]) -> Yolo | None:
    if not _are_labels(folder, list(pairs.values())):
        return None
    configs = {
        name: _read_config(folder, name) for name in others if extension_of(name) in ("yaml", "yml")
    }
    lists = {it: _listed_names(folder, it) for it in others if _NAME_LISTS.fullmatch(base_of(it))}
    named = {name: config for name, config in configs.items() if "names" in config}
    config = _topmost(named) or _topmost(configs) | _topmost(lists) or _config_above(folder)
    return Yolo(yaml.safe_dump(config, sort_keys=False))


def _are_labels(folder: Folder, names: Sequence[str]) -> bool:
    """Whether these text files are YOLO labels, rather than captions or transcripts."""
    contents = (folder.read(name).strip() for name in names)
    firsts = (_lines(content)[:1] for content in contents if content)
    sniffed = [line for _, lines in zip(range(_SNIFFED), firsts, strict=False) for line in lines]
    if not sniffed:
        return any(lies_in(name, ANNOTATION_FOLDER) for name in names)
    return any(map(_OBJECT.fullmatch, sniffed))


def _lines(content: bytes) -> list[bytes]:
    return content.removeprefix(b"\xef\xbb\xbf").splitlines()


def _topmost(configs: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """Return the non-empty YOLO config in the shallowest folder, from `configs` by path, or {}.

    Raises if another at that depth lists different classes, unless the chosen one is the data.yaml
    at the top of the input.
    """
    ranked = sorted(configs, key=lambda name: (name.count("/"), base_of(name) != DATA_YAML, name))
    found = {name: configs[name] for name in ranked if configs[name]}
    first = next(iter(found), None)
    if first is None:
        return {}
    rivals = [
        name
        for name, config in found.items()
        if name.count("/") == first.count("/") and config.get("names") != found[first].get("names")
    ]
    if rivals and first != DATA_YAML:
        raise InputError(
            f"{some_of([first, *rivals])} list different classes, so a class id is in doubt. Give "
            f"the folder of one data set, or put the right {DATA_YAML} at the top of this one."
        )
    return found[first]


def _config_above(folder: Folder) -> dict[str, Any]:
    """Parse the parent folder's data.yaml if the input is one subset, such as valid/. Else {}."""
    parent, _, name = folder.url.rstrip("/").rpartition("/")
    if not subset_named(name) or parent.endswith(":/"):
        return {}
    above = replace(folder, url=parent or "/")
    return _read_config(above, DATA_YAML) if above.exists(DATA_YAML) else {}


def _read_config(folder: Folder, name: str) -> dict[str, Any]:
    """Parse a YOLO config such as data.yaml, without its subset paths, and with `names` by id.

    Empty unless it has the classes' `names`, or their number `nc`.
    """
    content = folder.read(name)
    if not re.search(rb"(names|\bnc)['\"]?\s*:", content):
        return {}
    try:
        config = yaml.safe_load(content)
        if not isinstance(config, dict):
            return {}
        config = {key: it for key, it in config.items() if key not in _OLD_PLACES}
        if "names" not in config:
            return config if isinstance(config.get("nc"), int) else {}
        # This loader keeps a class named `no` or `01` as it is spelt.
        names = yaml.load(content, yaml.BaseLoader)["names"]
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        numbered = {int(number): str(label) for number, label in pairs}
    except (yaml.YAMLError, ValueError, AttributeError):
        raise InputError(
            f"{name}: this is not YAML whose `names` are a list, or a mapping from class ids. "
            "Correct the file."
        ) from None
    return config | {"names": numbered}


def _listed_names(folder: Folder, name: str) -> dict[str, Any]:
    """Read a file with a class name on each line, as Darknet and labelImg write.

    Returns it as a YOLO config: {"names": {class id: name}}.
    """
    text = folder.read(name).decode("utf-8-sig", "replace")
    return {"names": dict(enumerate(map(str.strip, text.strip().splitlines())))}


def _roles(folders: dict[str, str]) -> dict[str, Any]:
    """Return data.yaml's `train`, `val` and `test` entries, from each subset's image folder.

    They are filled in order, with train first and test last, so train/dev/val become
    train/val/test. With three or more subsets and no train (folds), the last is `val` and the
    others are `train`.
    """
    names = sorted(folders, key=lambda name: (name != TRAIN, name == "test"))
    ordered = [folders[name] for name in names]
    if TRAIN not in folders and len(ordered) > 2:  # These are folds.
        return {"train": ordered[:-1], "val": ordered[-1]}
    return dict(zip(("train", "val", "test"), ordered, strict=False))
