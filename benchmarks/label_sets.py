"""Label matrices to split: synthetic ones, and those in a folder of `.npz` files."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Grouped = tuple[sparse.csr_array, NDArray[np.int64]]

SIZES = ("lognormal", "no tiny groups", "Zipf")
MIXTURES = ("constant", "Dirichlet")


def long_tailed_tags(
    n_rows: int, n_labels: int, per_row: float = 2.5, seed: int = 0
) -> sparse.csr_array:
    """Tags with Zipf frequencies, of which some go together."""
    generator = np.random.default_rng(seed)
    rows = np.repeat(np.arange(n_rows, dtype=np.int32), 1 + generator.poisson(per_row - 1, n_rows))
    tags = generator.choice(n_labels, len(rows), p=_zipf(n_labels)).astype(np.int32)
    follows = np.flatnonzero((rows[1:] == rows[:-1]) & (generator.random(len(rows) - 1) < 0.4))
    tags[follows + 1] = (tags[follows] + 1) % n_labels
    flags = sparse.csr_array((np.ones(len(rows), bool), (rows, tags)), (n_rows, n_labels))
    return flags.astype(np.int8)


def unequal_groups(
    sizes: str, mixture: str, n_groups: int = 3000, n_labels: int = 30, seed: int = 0
) -> Grouped:
    """Groups with labels of their own: the same on all their rows, or at rates of their own."""
    generator = np.random.default_rng(seed)
    lengths = {
        "lognormal": np.ceil(generator.lognormal(2.5, 1.3, n_groups)),
        "no tiny groups": 20 + np.ceil(generator.lognormal(3, 1.2, n_groups)),
        "Zipf": np.minimum(generator.zipf(1.6, n_groups), 2000),
    }[sizes]
    groups = np.repeat(np.arange(n_groups), lengths.astype(int))
    if mixture == "constant":
        flags = (generator.random((n_groups, n_labels)) < 2 * _zipf(n_labels))[groups]
    else:
        rates = 1.5 * generator.dirichlet(3 * _zipf(n_labels), n_groups)
        flags = generator.random((len(groups), n_labels)) < rates[groups]
    return sparse.csr_array(flags, dtype=np.int8), groups


def long_tailed_groups(n_groups: int, n_classes: int, mean_size: float, seed: int = 0) -> Grouped:
    """Groups of lognormal size, each with a few favourites among classes of Zipf frequencies."""
    generator = np.random.default_rng(seed)
    lengths = np.ceil(mean_size * generator.lognormal(-0.5, 1, n_groups)).astype(int)
    tastes = generator.dirichlet(10 * _zipf(n_classes) ** 1.2, n_groups)
    drawn = zip(lengths, tastes, strict=True)
    classes = np.concatenate([generator.choice(n_classes, n, p=taste) for n, taste in drawn])
    return _flags(np.arange(len(classes)), classes), np.repeat(np.arange(n_groups), lengths)


def sets_with_groups(data: Path | None) -> dict[str, Grouped]:
    """The files in `data/grouped`: a `row` and a `label` for each flag, and each row's `group`."""
    sets = {}
    for path in sorted(data.glob("grouped/*.npz")) if data else []:
        with np.load(path) as file:
            groups = np.unique(file["group"], return_inverse=True)[1]
            sets[path.stem] = _flags(file["row"], file["label"]), groups
    return sets


def _flags(rows: NDArray, labels: NDArray) -> sparse.csr_array:
    columns = np.unique(labels, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(rows), np.int8), (rows, columns)))


def label_sets(data: Path | None) -> dict[str, sparse.csr_array]:
    """The matrices in `data` or `data/labels`, and two synthetic ones, smallest first."""
    sets = {path.stem: sparse.csr_array(sparse.load_npz(path)) for path in _files(data, "*.npz")}
    sets["synthetic small"] = long_tailed_tags(2000, 40)
    sets["synthetic large"] = long_tailed_tags(30_000, 20, per_row=2)
    return dict(sorted(sets.items(), key=lambda item: item[1].shape))


def grouped_sets(data: Path | None) -> dict[str, Grouped]:
    """The matrices that have a `NAME.groups.txt.gz` beside them, with one id per row."""
    sets = {}
    for path in _files(data, "*.groups.txt.gz"):
        name = path.name.split(".")[0]
        ids = np.unique(np.loadtxt(path, dtype=str), return_inverse=True)[1]
        sets[f"{name} by group"] = (
            sparse.csr_array(sparse.load_npz(path.parent / f"{name}.npz")),
            ids,
        )
    return sets


def _files(data: Path | None, pattern: str) -> list[Path]:
    return sorted([*data.glob(pattern), *data.glob(f"labels/{pattern}")]) if data else []


def _zipf(n_labels: int) -> NDArray[np.float64]:
    weights = 1 / np.arange(1, n_labels + 1)
    return weights / weights.sum()
