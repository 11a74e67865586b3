"""A folder per class, as torchvision's ImageFolder and Hugging Face's imagefolder read."""

from collections.abc import Sequence

import pyarrow as pa

from evensplit.inputs.images.divisions import subset_named
from evensplit.inputs.images.folder import Folder
from evensplit.inputs.images.samples import Layout, Recognised, Sample, parent_of

Parts = tuple[str, ...]


class ClassFolders(Layout):
    kind = "class folders"
    label_column = "label"

    def labels(self, folder: Folder, samples: Sequence[Sample]) -> pa.Array | None:
        """In lists of one, so that a name such as `07` or `cat, tabby` is taken as it stands."""
        labels = [[sample.label] for sample in samples if sample.label]
        return pa.array(labels, pa.list_(pa.string())) if labels else None

    def loaded_columns(self, folder: Folder, samples: Sequence[Sample]) -> dict[str, list]:
        return {self.label_column: [sample.label for sample in samples]}

    def image_folder(self, sample: Sample) -> str:
        return sample.label or ""


def recognise_classes(images: Sequence[str]) -> Recognised:
    """Images of no class are left out, unless there are no classes at all."""
    classes = _classes({tuple(image.split("/")[:-1]) for image in images})
    by_folder = {"/".join(parts): label for parts, label in classes.items()}
    samples = [Sample(image, image, None, by_folder.get(parent_of(image))) for image in images]
    return Recognised(ClassFolders(), [it for it in samples if it.label] or samples)


def _classes(folders: set[Parts]) -> dict[Parts, str]:
    """The first folder that tells images apart, other than one that names a subset."""
    depth = _depth_of_subsets(folders)
    if depth is None:
        return _first_to_differ({parts: parts for parts in folders})
    divided = [parts for parts in folders if parts[depth:] and subset_named(parts[depth])]
    below = _first_to_differ({parts: parts[depth + 1 :] for parts in divided})
    classes = below or _first_to_differ({parts: parts[:depth] for parts in divided})
    known = set(classes.values())
    # New images may lie beside the subsets, in folders of the same classes.
    beside = {parts: part for parts in folders - set(divided) for part in parts if part in known}
    return classes | beside


def _depth_of_subsets(folders: set[Parts]) -> int | None:
    """One folder named train among others is a class."""
    for depth in range(max(map(len, folders))):
        names = {subset_named(parts[depth]) for parts in folders if parts[depth:]}
        if None not in names or len(names - {None}) > 1:
            return depth
    return None


def _first_to_differ(rests: dict[Parts, Parts]) -> dict[Parts, str]:
    rests = {parts: rest for parts, rest in rests.items() if rest}
    if len({rest[0] for rest in rests.values()}) == 1:
        deeper = _first_to_differ({parts: rest[1:] for parts, rest in rests.items()})
        if len(set(deeper.values())) > 1:
            return deeper
    return {parts: rest[0] for parts, rest in rests.items()}
