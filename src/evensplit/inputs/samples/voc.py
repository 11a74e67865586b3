"""Reads and writes Pascal VOC data sets, which have an XML annotation file per image."""

import re
from collections.abc import Mapping, Sequence
from html import escape

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, fromstring

from evensplit.errors import InputError
from evensplit.inputs.samples.folder import Folder
from evensplit.inputs.samples.layout import ANNOTATION, MASK, Layout, Sample
from evensplit.inputs.samples.paths import drawn_from, stem_of

_FILE_NAME = re.compile(rb"(?<=<filename>)[^<]*")
_SNIFFED = 20
"""How many XML files are read to recognise VOC. More is surer, and slows every run."""


class Voc(Layout):
    kind, fixed_folders = "Pascal VOC", ("JPEGImages", "Annotations")

    def classes_in(self, name: str, content: bytes) -> list[str]:
        """Each object's class, except those marked `difficult`, which VOC's scores leave out."""
        try:
            objects = fromstring(content).findall("object")
        except DefusedXmlException:
            raise InputError(f"{name}: XML entities are never read. Remove the DOCTYPE.") from None
        except (ParseError, ValueError, LookupError) as error:
            raise InputError(
                f"{name}: the file is truncated, or is not XML ({error}). Save it again as UTF-8."
            ) from None
        classes = [(item.findtext("name") or "").strip() for item in objects]
        if not all(classes):
            raise InputError(f"{name}: an <object> has no <name>. Give it its class.")
        are_difficult = ((item.findtext("difficult") or "").strip() == "1" for item in objects)
        return [it for it, is_out in zip(classes, are_difficult, strict=True) if not is_out]

    def renamed_annotation(self, content: bytes, image: str) -> bytes:
        """The XML with <filename> updated, since some trainers find the image by it."""
        spelt = escape(image).encode("ascii", "xmlcharrefreplace")
        return _FILE_NAME.sub(lambda _: spelt, content, count=1)

    def files_within(self, subset: str, samples: Sequence[Sample]) -> dict[str, str]:
        """Return the text of a subset's image lists in ImageSets/, by path.

        A subset other than train also gets val.txt, the name that torchvision opens.
        """
        tasks = {"Main": ANNOTATION} | ({"Segmentation": MASK} if self.mask_style else {})
        return {
            f"ImageSets/{task}/{name}.txt": "".join(
                f"{stem_of(sample.path)}\n" for sample in samples if column in sample.sides
            )
            for task, column in tasks.items()
            for name in (subset, subset if subset == "train" else "val")
        }


def recognise_voc(folder: Folder, pairs: Mapping[str, str], others: Sequence[str]) -> Voc | None:
    sniffed = (folder.read(name) for name in drawn_from(pairs.values(), _SNIFFED))
    return Voc() if any(b"<annotation" in content for content in sniffed) else None
