"""Seals: checksums taken at publication, to detect changed files and reuse unchanged ones."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from evensplit.errors import TransientError
from evensplit.history.store.manifest import Fingerprint
from evensplit.history.store.run_folder import RunFolder
from evensplit.inputs.stamps import is_unchanged
from evensplit.inputs.storage import StoredFile, is_same_write, locate, share_file
from evensplit.options.reading import ReadOptions
from evensplit.workers import run_each


@dataclass(frozen=True)
class SealedFile:
    """A file of a published run, with its checksum at publication."""

    run: RunFolder
    seal: Fingerprint

    def is_intact(self, trust_stamp: bool = True) -> bool:
        stamp = self.seal.stamp if trust_stamp else ""
        return is_unchanged(_stored(self.run, self.seal.name), stamp, self.seal.checksum)

    def share_with(self, folder: str) -> None:
        """Link or copy the file to the same path in another run's `folder`."""
        name = self.seal.name
        share_file(self.run.url(name), f"{folder}/{name}", self.run.output.storage_options)

    def is_shared_as(self, file: StoredFile) -> bool:
        """Whether another run's `file` is a hard link to this one, or a copy with equal metadata.

        The first applies to a local folder, and the second to an object store.
        """
        if not self.run.output.is_local:
            return file.stamp == self.seal.stamp
        with suppress(OSError):
            return os.path.samefile(self.run.path(self.seal.name), locate(file.url, None)[1])
        return False


def sealed_files(run: RunFolder) -> dict[str, SealedFile]:
    """The files whose checksums the run recorded on publishing, by path. Release 0.1.0 has none."""
    state = run.state()
    return {it.name: SealedFile(run, it) for it in (state.seals if state else None) or ()}


def seal(run: RunFolder, names: Sequence[str]) -> list[Fingerprint]:
    """Return the metadata and checksum of each named file of the run, to be stored on publishing.

    A file shared with the previous run keeps its checksum, and is not read again if untouched.
    Raises if such a file's contents have changed.
    """
    state = run.state()
    before = sealed_files(RunFolder(run.output, state.based_on)) if state and state.based_on else {}
    return run_each(lambda name: _fingerprint(_stamped(run, name), before.get(name)), names)


def broken_seals(run: RunFolder, seals: Sequence[Fingerprint], trust_stamps: bool) -> list[str]:
    """List the files that are missing, or no longer match the checksums in `seals`.

    With `trust_stamps`, a file whose metadata is unchanged is not read.
    """
    files = [SealedFile(run, it) for it in seals]
    are_intact = run_each(partial(SealedFile.is_intact, trust_stamp=trust_stamps), files)
    return [it.name for it, is_intact in zip(seals, are_intact, strict=True) if not is_intact]


@contextmanager
def keeping_stamps(run: RunFolder) -> Iterator[None]:
    """Update the run's recorded file metadata (stamps) after the block deletes hard links.

    Deleting another link to a file changes its stamp, and later runs would then hash it again.
    """
    seals = [it.seal for it in sealed_files(run).values()] if run.output.is_local else []
    before = [_stored(run, it.name).current_stamp() for it in seals]
    yield
    renewed = [
        _restamped(run, it) if it.stamp == stamp else it
        for it, stamp in zip(seals, before, strict=True)
    ]
    if renewed != seals:
        run.renew(renewed)


def _restamped(run: RunFolder, sealed: Fingerprint) -> Fingerprint:
    stamp = _stored(run, sealed.name).current_stamp()
    is_unwritten = is_same_write(stamp, sealed.stamp)
    return sealed.model_copy(update={"stamp": stamp}) if is_unwritten else sealed


def _fingerprint(file: StoredFile, before: SealedFile | None) -> Fingerprint:
    if not (before and before.is_shared_as(file)):
        return Fingerprint(name=file.name, stamp=file.stamp, checksum=file.checksum())
    if is_same_write(file.stamp, before.seal.stamp) or file.checksum() == before.seal.checksum:
        return before.seal.model_copy(update={"stamp": file.stamp})
    raise TransientError(
        f"The published {file.name} was changed during the run, so nothing was published. "
        "Run again, which writes it anew."
    )


def _stamped(run: RunFolder, name: str) -> StoredFile:
    file = _stored(run, name)
    return replace(file, stamp=file.current_stamp())


def _stored(run: RunFolder, name: str) -> StoredFile:
    return StoredFile(name, run.url(name), 0, "", ReadOptions(), run.output.storage_options)
