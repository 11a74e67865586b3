"""Reads text files in blocks of whole lines, and copies chosen lines to each subset's file."""

import codecs
import io
import logging
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evensplit.errors import InputError
from evensplit.inputs.storage import StoredFile
from evensplit.inputs.tables.file_limits import MAX_ROW_BYTES
from evensplit.inputs.tables.routing import Target, route
from evensplit.model.buffers import matches

BLOCK_SIZE = 1 << 22
"""The bytes of text parsed at once. More has less overhead, and takes more memory."""
STREAM_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)

# A few accents cannot tell code pages apart, and partitions must agree, so only one competes.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SAMPLE_SIZE = 1 << 16
"""The bytes from which the encoding is guessed. More guesses better, and is slower."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lines:
    """A block of a file's lines in UTF-8, with their line endings and line numbers."""

    text: pa.StringArray
    numbers: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.text[part], self.numbers[part])

    def without(self, pattern: str) -> "Lines":
        keep = ~matches(self.text, pattern)
        return self if keep.all() else Lines(self.text.filter(keep), self.numbers[keep])

    def joined_from(self, is_start: NDArray[np.bool_]) -> "Lines":
        """Merge lines into rows: a line where `is_start` is False joins the one before."""
        offsets = _offsets(self.text)[np.append(is_start, True)]
        return Lines(_strings(offsets, self.text.buffers()[2]), self.numbers[is_start])


def content(text: pa.StringArray) -> pa.Buffer:
    """Return the concatenated bytes of an Arrow string array, without copying."""
    offsets = _offsets(text)
    return text.buffers()[2][int(offsets[0]) : int(offsets[-1])]


@lru_cache(maxsize=4096)
def encoding_of(file: StoredFile) -> str:
    if file.options.encoding:
        return file.options.encoding
    import chardet

    sample = _beyond_ascii(file)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    if codecs.lookup(encoding).name != "cp1252":
        return encoding
    # chardet must answer from the list, so it calls any other code page Western.
    if re.search(rb"[\xa1-\xff]{4}", sample):
        raise file.refusal(
            "the text is neither Unicode nor Western European. "
            "Name its encoding, as in --set load_args.encoding=cp1251, or save it as UTF-8."
        )
    logger.warning(
        "%s is not Unicode, and is read as cp1252 (Western European). If letters come out wrong, "
        "name its encoding, as in --set load_args.encoding=cp1250 for Central European.",
        file.name,
    )
    return encoding


def undecodable(file: StoredFile) -> InputError:
    return file.refusal(
        f"the file is not {encoding_of(file)} text throughout. It may be truncated; "
        "if not, name its encoding, as in --set load_args.encoding=cp1252, or save it as UTF-8."
    )


def read_lines(file: StoredFile, skip: int = 0) -> Iterator[Lines]:
    """The file's lines but the first `skip`, a few megabytes at a time."""
    encoding, first_number = encoding_of(file), 1
    with file.open() as stream, io.TextIOWrapper(stream, encoding, newline="") as reader:
        while block := _next_block(file, reader):
            text = _split_lines(block.removeprefix("\ufeff") if first_number == 1 else block)
            lines = Lines(text, np.arange(first_number, first_number + len(text)))
            if len(block) > MAX_ROW_BYTES:
                check_length(file, lines[-1:])
            if wanted := lines[max(0, skip + 1 - first_number) :]:
                yield wanted
            first_number += len(lines)


def check_length(file: StoredFile, row: Lines) -> None:
    if content(row.text).size > MAX_ROW_BYTES:
        raise file.refusal(
            f"the row is longer than the limit of {MAX_ROW_BYTES >> 20} MiB. "
            "Close any open quote, and keep large values in files of their own.",
            row.numbers[0],
        )


def copy_lines(
    file: StoredFile, header: str, blocks: Iterable[Lines], targets: Sequence[Target]
) -> None:
    """Write `header` to each of `targets`, then that target's rows, in `file`'s encoding.

    A target is an open output stream, with the positions of the rows in `blocks` that it gets.
    """
    encoders = {
        target.stream: codecs.getincrementalencoder(encoding_of(file))() for target in targets
    }
    for stream, encoder in encoders.items():
        stream.write(encoder.encode(header))
    for stream, text in route(file, (block.text for block in blocks), targets):
        stream.write(encoders[stream].encode(str(content(text), "utf-8")))


def _beyond_ascii(file: StoredFile) -> bytes:
    """Return a sample from the first block that has a NUL or non-ASCII byte. Empty if none has.

    The file's encoding is guessed from it.
    """
    with file.open() as stream, file.refusing(*STREAM_ERRORS):
        while block := stream.read(_SAMPLE_SIZE):
            if not block.isascii() or b"\0" in block:
                return block + stream.read(_SAMPLE_SIZE)  # The block may end inside a character.
    return b""


def _next_block(file: StoredFile, reader: IO[str]) -> str:
    with file.refusing(*STREAM_ERRORS):
        try:
            block = reader.read(BLOCK_SIZE) + reader.readline(MAX_ROW_BYTES + 1)
        except UnicodeError:
            raise undecodable(file) from None
    if block and not block.endswith(("\n", "\r")):
        line_end = re.search(r"\r\n?|\n", block)
        return block + (line_end[0] if line_end else "\n")
    return block


def _split_lines(block: str) -> pa.StringArray:
    """Cut text into lines in NumPy. A Python string per line would double the time."""
    data = block.encode()
    codes = np.frombuffer(data, np.uint8)
    is_end = codes == ord("\n")
    if b"\r" in data:
        is_end |= (codes == ord("\r")) & ~np.append(is_end[1:], False)
    return _strings(np.append(0, np.flatnonzero(is_end) + 1), pa.py_buffer(data))


def _strings(offsets: NDArray, data: pa.Buffer) -> pa.StringArray:
    bounds = pa.py_buffer(offsets.astype(np.int32))
    return pa.StringArray.from_buffers(len(offsets) - 1, bounds, data)


def _offsets(text: pa.StringArray) -> NDArray[np.int32]:
    return np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)
