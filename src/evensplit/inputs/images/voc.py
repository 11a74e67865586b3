"""Pascal VOC: an XML file per image."""

import re
from collections.abc import Sequence
from html import escape
from itertools import islice

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, fromstring

from evensplit.errors import InputError
from evensplit.inputs.images.folder import Folder
from evensplit.inputs.images.pairing import pair_up
from evensplit.inputs.images.samples import AnnotatedLayout, Recognised, extension_of, stem_of

_FILE_NAME = re.compile(rb"(?<=<filename>)[^<]*")
_SNIFFED = 20


class Voc(AnnotatedLayout):
    kind, images, annotations = "Pascal VOC", "JPEGImages", "Annotations"

    def classes_in(self, name: str, content: bytes) -> list[str]:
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
        return classes

    def annotation_copy(
        self, content: bytes, file_name: str, is_renamed: bool
    ) -> tuple[str, bytes]:
        if is_renamed:  # Some trainers find the image by this element.
            spelt = escape(file_name).encode("ascii", "xmlcharrefreplace")
            content = _FILE_NAME.sub(lambda _: spelt, content, count=1)
        return f"{self.annotations}/{stem_of(file_name)}.xml", content


def recognise_voc(
    folder: Folder, images: Sequence[str], others: Sequence[str]
) -> Recognised | None:
    samples, orphans = pair_up(images, [name for name in others if extension_of(name) == "xml"])
    paired = (sample.annotation for sample in samples if sample.annotation)
    if not any(b"<annotation" in folder.read(name) for name in islice(paired, _SNIFFED)):
        return None
    return Recognised(Voc(), samples, [name for name in others if "ImageSets/" in name], orphans)
