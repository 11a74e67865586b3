"""Files that viewers show, though they are a little odd, and files that are broken."""

import struct

import numpy as np
import pytest
from PIL import Image

from evensplit.errors import InputError
from evensplit.links.images.decoding import decode
from tests.pipelines.sample_sets import saved, scene

UPRIGHT = decode(saved(scene(0)), "plain")[0]


def exif(*entries):
    fields = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + fields + bytes(4)


@pytest.mark.parametrize(
    "content",
    [
        saved(scene(0), "JPEG", keep_rgb=True),
        saved(scene(0), exif=b"Exif\0\0not a TIFF header"),
        # Turned, and with text where the resolution should be a fraction.
        saved(
            scene(0).transpose(Image.Transpose.ROTATE_90),
            "JPEG",
            exif=exif((0x0112, 3, 1, b"\6"), (0x011B, 2, 3, b"72")),
        ),
    ],
    ids=["RGB-coded JPEG", "bad EXIF block", "mistyped tag"],
)
def test_odd_files_are_read(content):
    assert np.abs(decode(content, "odd")[0] - UPRIGHT).mean() < 4


def test_a_damaged_avif_is_named():
    content = saved(scene(0), "AVIF")
    start = content.index(b"mdat") + 4
    with pytest.raises(InputError, match=r"x\.avif is broken"):
        decode(content[:start] + bytes(len(content) - start), "x.avif")
