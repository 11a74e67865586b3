"""Opens audio files and reads their headers. Only this module needs the `audio` extra."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from evensplit.errors import InputError

HEADER_COLUMNS = ("duration", "sample_rate", "channels")


@contextmanager
def open_audio(file: IO[bytes], name: str) -> Iterator[Any]:
    import soundfile

    try:
        with soundfile.SoundFile(file) as sound:
            yield sound
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise InputError(
            f"{name} is broken, or in a format that soundfile lacks ({cause})."
        ) from None


def read_header(content: bytes, name: str) -> list[float]:
    """Read a recording's header: a value for each of `HEADER_COLUMNS`, the first in seconds."""
    with open_audio(io.BytesIO(content), name) as sound:
        return [sound.frames / sound.samplerate, sound.samplerate, sound.channels]
