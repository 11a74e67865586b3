"""Copies of images, beside imagededup's pHash on its defaults.

Times are CPU milliseconds an image, from files to links, child processes included. Pairs are all
those inside a group of linked images. In Pothole, copies share the name before `.rf.`, and
model-labelled pairs of sources that show one scene count neither way.

pHash compares every pair, so it is left out above 10,000 images.
"""

import csv
import os
import sys
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import markdown_table
from benchmarks.pictures import augmented, encoded, scene
from evensplit.links.forest import group_numbers
from evensplit.links.images.image_records import fields_of
from evensplit.links.images.image_sketches import ImageSource, sketch_images
from evensplit.links.images.linking import link_images

POTHOLE = "Image_Segmentation_By_YOLOv8/Pothole_Segmentation_YOLOv8_Dataset/images"
SETS = {
    "Pothole": POTHOLE,
    "CIFAR-10": "CIFAR-10-images",
    "sign-language digits": "Sign-Language-Digits-Dataset/Dataset",
    "hymenoptera": "syn/hymenoptera_data",
    "coco128": "coco128_yolo/images/train2017",
    "BCCD": "BCCD_Dataset/BCCD",
}
MOST_FOR_PHASH = 10_000
Tool = Callable[[list[Path]], NDArray]


def run(data: Path | None) -> str:
    with TemporaryDirectory() as folder:
        synthetic = _synthetic(Path(folder), 2000)
        _evensplit(synthetic[:20])
        _phash(synthetic[:20])
        sets = {"synthetic, a tenth": synthetic[:200], "synthetic": synthetic}
        for name, place in SETS.items():
            if data and (data / "images" / place).is_dir():
                sets[name] = sorted((data / "images" / place).rglob("*.[jJ][pP][gG]"))
        rows = [
            [name, f"{len(paths):,}", label, *_measure(tool, name, paths, data)]
            for name, paths in sets.items()
            for label, tool in [("evensplit", _evensplit), ("pHash", _phash)]
            if tool is _evensplit or len(paths) <= MOST_FOR_PHASH
        ]
    header = ["set", "images", "tool", "ms", "linked", "largest group", "against the truth"]
    return markdown_table(header, rows)


def _synthetic(folder: Path, count: int) -> list[Path]:
    paths = [folder / f"{number // 2}.rf.{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        picture = scene(number // 2)
        path.write_bytes(encoded(augmented(picture) if number % 2 else picture))
    return paths


def _evensplit(paths: list[Path]) -> NDArray:
    """As `find_copies`, but blind to the files' names."""
    sketches = sketch_images([ImageSource(path.name, path.read_bytes) for path in paths])
    return np.column_stack(link_images(fields_of(sketches))[:2])


def _phash(paths: list[Path]) -> NDArray:
    # imagededup imports its neural method, and so torch, which pHash does not use.
    sys.modules.setdefault("imagededup.methods.cnn", SimpleNamespace(CNN=None))
    sys.modules.setdefault("imagededup.utils.models", SimpleNamespace(CustomModel=None))
    from imagededup.methods import PHash

    hasher = PHash(verbose=False)
    hashes = {str(row): hasher.encode_image(path) for row, path in enumerate(paths)}
    found = hasher.find_duplicates(encoding_map={row: code for row, code in hashes.items() if code})
    pairs = [(int(row), int(other)) for row in found for other in found[row]]
    return np.unique(np.sort(np.array(pairs, int).reshape(-1, 2)), axis=0)


def _measure(tool: Tool, name: str, paths: list[Path], data: Path | None) -> list[object]:
    started = sum(os.times()[:4])
    links = tool(paths)
    milliseconds = (sum(os.times()[:4]) - started) * 1000 / len(paths)
    groups = group_numbers(*links.T, len(paths))
    sizes, truth = np.bincount(groups), ""
    if name == "CIFAR-10":
        truth = _against_cifair(paths, links, groups, _rows(data, "cifair10_pairs.csv"))
    elif ".rf." in paths[0].name:
        scenes = _rows(data, "pothole_same_scene.csv") if name == "Pothole" else []
        truth = _against_names(paths, groups, set(map(frozenset, scenes)))
    return [f"{milliseconds:.1f}", f"{np.mean(sizes[groups] > 1):.1%}", sizes.max(), truth]


def _rows(data: Path, name: str) -> list[list[str]]:
    return list(csv.reader((data / "images" / name).read_text().splitlines()))[1:]


def _against_names(paths: list[Path], groups: NDArray, same_scene: set[frozenset]) -> str:
    sources = [path.name.split(".rf.")[0] for path in paths]
    outcomes = np.array(
        [
            (source == other, group == its_group)
            for (source, group), (other, its_group) in combinations(
                zip(sources, groups.tolist(), strict=True), 2
            )
            if frozenset((source, other)) not in same_scene
        ]
    )
    hits, (true, found) = outcomes.all(axis=1).sum(), outcomes.sum(axis=0)
    return f"recall {hits / true:.3f}, precision {hits / max(found, 1):.3f}"


def _against_cifair(paths: list[Path], links: NDArray, groups: NDArray, pairs: list) -> str:
    rows = {"/".join(path.parts[-3:]): row for row, path in enumerate(paths)}
    known = np.sort([(rows[test], rows[train]) for test, train in pairs])
    in_test = np.array([path.parts[-3] == "test" for path in paths])
    direct = set(map(tuple, links[in_test[links[:, 0]] != in_test[links[:, 1]]].tolist()))
    direct_recall = np.mean([tuple(pair) in direct for pair in known.tolist()])
    recall = np.mean(groups[known[:, 0]] == groups[known[:, 1]])
    across = np.bincount(groups, in_test) * np.bincount(groups, ~in_test)
    return (
        f"{recall:.2f} of ciFAIR's pairs among {across.sum():,.0f} test-to-train pairs "
        f"({across.max():,.0f} in one group); "
        f"{direct_recall:.2f} among {len(direct):,} direct links"
    )
