"""Notices any change to a run's files after it was published."""

from collections.abc import Sequence
from functools import partial

from evensplit.history.store.manifest import Fingerprint
from evensplit.history.store.run_folder import RunFolder
from evensplit.inputs.storage import StoredFile
from evensplit.options.reading import ReadOptions
from evensplit.workers import run_each


def seal(run: RunFolder, names: Sequence[str]) -> list[Fingerprint]:
    files = [_stored(run, name) for name in names]
    return run_each(_fingerprint, files)


def broken_seals(run: RunFolder, seals: Sequence[Fingerprint], trust_stamps: bool) -> list[str]:
    """The files that are missing or changed. With `trust_stamps`, untouched ones are not read."""
    are_intact = run_each(partial(_is_intact, run, trust_stamps), seals)
    return [it.name for it, is_intact in zip(seals, are_intact, strict=True) if not is_intact]


def _fingerprint(file: StoredFile) -> Fingerprint:
    return Fingerprint(name=file.name, stamp=file.current_stamp(), checksum=file.checksum())


def _is_intact(run: RunFolder, trust_stamps: bool, sealed: Fingerprint) -> bool:
    file = _stored(run, sealed.name)
    if not (stamp := file.current_stamp()):
        return False
    # A copy of the folder has new stamps, so the bytes have the last word.
    return (trust_stamps and stamp == sealed.stamp) or file.checksum() == sealed.checksum


def _stored(run: RunFolder, name: str) -> StoredFile:
    return StoredFile(name, run.url(name), 0, "", ReadOptions(), run.output.storage_options)
