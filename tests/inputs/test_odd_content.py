"""Files that are sound, or nearly so, but which a library alone would misread or choke on."""

import gzip
import json

import pandas as pd
import pytest

from evensplit import audit
from evensplit.errors import InputError

CUT = "cut \ud83d"


def test_half_a_surrogate_pair_is_carried_along_in_json_lines(saved, subset):
    texts = [CUT, "\ude00 \U0001f600", "\\ud83d \ud83d"]
    lines = [json.dumps({"text": text, "tags": [text]}) + "\n" for text in texts]
    file = saved("".join(lines), "a.jsonl")
    shown = [text.encode(errors="backslashreplace").decode() for text in texts]
    assert file.read().table.to_pylist() == [{"text": text, "tags": [text]} for text in shown]
    assert subset(file, [0, 2]).read_text() == lines[0] + lines[2]


def test_half_a_surrogate_pair_is_carried_along_in_coco(saved, subset):
    document = {"images": [{"id": 1, "caption": CUT}], "annotations": [], "info": {CUT: CUT}}
    file = saved(json.dumps(document), "a.json")
    assert len(file.read().table) == 1
    assert json.loads(subset(file, [0]).read_text()) == document


@pytest.mark.parametrize("name", ["a.csv.gz", "a.jsonl.gz", "a.json.gz"])
def test_a_file_that_expands_without_bound_is_refused(saved, name):
    megabyte = gzip.compress(b"1,2\n" * (1 << 18))
    with pytest.raises(InputError, match=f"{name}: .*512 MiB and 200 times.*decompress it"):
        saved(gzip.compress(b"a,b\n") + megabyte * 6700, name).read()


def test_a_small_file_may_compress_as_well_as_it_likes(saved):
    assert (
        len(saved(gzip.compress(b"a,b\n" + b"1,2\n" * 500_000), "a.csv.gz").read().table) == 500_000
    )


@pytest.mark.parametrize("options", [{"ignore": "img"}, {}])
def test_a_frame_with_image_bytes_is_audited(options):
    images = [b"\x89PNG\r\n\x1a\n\xff" + bytes([row]) for row in range(200)]
    frame = pd.DataFrame({"img": images, "y": [0, 1] * 100, "x": range(200)})
    subsets = ["train", "train", "val", "val"] * 50
    assert audit(frame, subsets, labels="y", **options).passed
