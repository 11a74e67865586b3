"""What a kind of link keeps of a row is enough to know its copy later, under any column."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from evensplit.api.frame_tables import compact_frame
from evensplit.links.forest import group_numbers
from evensplit.links.kinds import link_kinds
from evensplit.options.columns import ColumnOptions


def text(seed, is_edited):
    words = np.random.default_rng(seed).choice(list("abcdefghijklmnop"), (12, 5))
    return " ".join(map("".join, words)) + (" ok." if is_edited else ".")


def embedding(seed, is_edited):
    return np.random.default_rng(seed).normal(size=32) + 0.01 * is_edited


def image(seed, is_edited):
    pixels = gaussian_filter(np.random.default_rng(seed).random((96, 96)), 2)
    pixels = (255 * (pixels - pixels.min()) / np.ptp(pixels)).astype(np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG" if is_edited else "PNG")
    return file.getvalue()


@pytest.mark.parametrize("make", [text, embedding, image])
def test_a_copy_is_linked_to_what_was_kept(make):
    def table_of(column, seeds, is_edited):
        options = ColumnOptions.of(embeddings=column if make is embedding else None)
        frame = pd.DataFrame({"label": [0, 1] * 3, column: [make(it, is_edited) for it in seeds]})
        return compact_frame(frame, options), options

    [kind] = [kind for kind in link_kinds() if kind.name == make.__name__]
    kept = pa.table(kind.keep(table_of("before", range(6), False)[0]))["before"]
    table, options = table_of("after", range(4, 10), True)
    pairs = kind.link_kept(table, kept, options)
    groups = group_numbers(pairs.first, pairs.second, 12)
    assert groups.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1]
