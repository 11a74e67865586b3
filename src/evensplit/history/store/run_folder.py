"""Manages one run's folder: creating it, recording its state, and publishing or deleting it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
from pydantic import BaseModel, Field, ValidationError

from evensplit.errors import InputError
from evensplit.history.store.manifest import Fingerprint
from evensplit.history.store.names import (
    CACHE,
    CACHE_WRITER,
    COMPACT_TABLE,
    DIGESTS,
    KEPT,
    RUNS,
    SCRATCH,
    STATE,
)
from evensplit.history.store.output_folder import OutputFolder, flush_to_disk
from evensplit.inputs.storage import create
from evensplit.links.images.image_sketches import can_read_pixels
from evensplit.links.kinds import link_kinds
from evensplit.workers import run_each

MOST_TABLE_BYTES = 1 << 20
"""The largest cached `CompactTable` that a run keeps when it is published.

A larger one is deleted, and a later stage that needs it builds it again.
"""
_NEXT_STATE = f"{STATE}.new"

RunKind = Literal["split", "audit"]


class Steps(BaseModel):
    """A run's step timings, parameters and input, for Kedro-Viz. Release 0.1.0 has none."""

    seconds: dict[str, float] = Field(default_factory=dict)
    parameters: dict[str, Any] = Field(default_factory=dict)
    input: str | None = None
    ended: datetime | None = None


class RunState(BaseModel):
    kind: RunKind
    started: datetime
    based_on: str | None
    """The id of the run that was published when this one started."""
    published: bool = False
    files: list[str] | None = None
    """What the run wrote, listed when it ended. Pruning deletes these and nothing else."""
    seals: list[Fingerprint] | None = None
    """Checksums of the subsets and ledgers at publication. Release 0.1.0 has none."""
    steps: Steps = Field(default_factory=Steps)


@dataclass(frozen=True)
class RunFolder:
    """The files and state of one run, inside the output folder."""

    output: OutputFolder
    id: str

    def path(self, *parts: str) -> str:
        return self.output.path(RUNS, self.id, *parts)

    def url(self, *parts: str) -> str:
        return self.output.url_of(RUNS, self.id, *parts)

    def exists(self) -> bool:
        return any(name != _NEXT_STATE for name in self.files())

    def state(self) -> RunState | None:
        """Read the run's state file. None if missing or invalid, as in a folder no run made."""
        try:
            return RunState.model_validate_json(self.output.fs.cat_file(self.path(STATE)))
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None

    def start(self, kind: RunKind, based_on: str | None) -> None:
        if self.output.is_local:
            os.makedirs(self.path(), exist_ok=True)
        self._save(RunState(kind=kind, started=datetime.now(UTC), based_on=based_on))

    def files(self) -> list[str]:
        root = self.path()
        return [path[len(root) + 1 :] for path in self.output.fs.find(root)]

    def own_files(self) -> list[str]:
        """List the files that the run wrote, leaving out any added to its folder after it ended."""
        state, present = self.state(), set(self.files()) - {STATE}
        return sorted(present & set(state.files) if state and state.files else present)

    def has_usable_cache(self) -> bool:
        """Whether this exact code wrote the intermediate files. Their format is not stable."""
        try:
            return bool(self.output.fs.cat_file(self.path(CACHE_WRITER)) == _code_checksum())
        except FileNotFoundError:
            return False

    def mark_cache(self) -> None:
        if not self.has_usable_cache():
            with suppress(FileNotFoundError):  # It may be a hard link into the published run.
                self.output.fs.rm_file(self.path(CACHE_WRITER))
            with create(self.url(CACHE_WRITER), self.output.storage_options) as file:
                file.write(_code_checksum())

    def end(self) -> None:
        self._update(files=self.files())

    def reopen(self, without: list[str]) -> None:
        """Mark the run as unfinished, and delete the files in `without`, to be written again.

        They cannot be overwritten in place, as other runs may share them.
        """
        for name in without:
            self.output.fs.rm_file(self.path(name))
        self._remove_empty_folders()
        self._update(files=None)

    def drop_bulky_files(self) -> None:
        """Delete the large files that only this run needed. They would fill the disk."""
        fs, dropped = self.output.fs, [f"{CACHE}/{SCRATCH}"]
        table = fs.find(self.path(COMPACT_TABLE), detail=True).values()
        if fs.exists(self.path(CACHE, KEPT)):
            dropped += [DIGESTS, COMPACT_TABLE]
        elif sum(it["size"] for it in table) > MOST_TABLE_BYTES:
            dropped += [COMPACT_TABLE]
        for path in filter(fs.exists, map(self.path, dropped)):
            fs.rm(path, recursive=True)

    def flush(self) -> None:
        """Sync the run's files to disk, so that CURRENT never names files lost in a power cut."""
        if self.output.is_local:
            root = self.path()
            paths = [f"{root}/{name}" for name in self.files()]
            # The run that wrote a shared file has flushed it.
            run_each(flush_to_disk, [it for it in paths if os.stat(it).st_nlink == 1])

    def publish(self, seals: list[Fingerprint]) -> None:
        """Record the files' checksums (`seals`), and make this the published run.

        Call `flush` first.
        """
        state = self._update(files=self.files(), seals=seals)
        if self.output.is_local:
            flush_to_disk(self.path(STATE))
        self.output.commit(self.id, replacing=state.based_on)
        with suppress(OSError):  # The run is published, whether or not this note fits the disk.
            self._update(published=True)

    def note(self, steps: Steps) -> None:
        """Merge the timings and parameters in `steps` into the run's state file, if it has one."""
        if state := self.state():
            seconds = state.steps.seconds | steps.seconds
            parameters = state.steps.parameters | steps.parameters
            source = steps.input or state.steps.input
            both = Steps(seconds=seconds, parameters=parameters, input=source, ended=steps.ended)
            self._save(state.model_copy(update={"steps": both}))

    def renew(self, seals: list[Fingerprint]) -> None:
        with suppress(OSError):  # The old stamps only cost time.
            self._update(seals=seals)

    def delete(self, names: list[str]) -> None:
        """Delete the named files and the run's state file, and any folders that are left empty."""
        fs = self.output.fs
        # The state goes last, so that an interrupted removal can be finished.
        for name in sorted({*names, _NEXT_STATE, STATE}, key=lambda name: name == STATE):
            with suppress(FileNotFoundError):
                fs.rm_file(self.path(name))
        self._remove_empty_folders()

    def _remove_empty_folders(self) -> None:
        if self.output.is_local:
            for folder, _, _ in os.walk(self.path(), topdown=False):
                with suppress(OSError):
                    os.rmdir(folder)

    def _update(self, **fields: object) -> RunState:
        saved = RunState.model_validate_json(self.output.fs.cat_file(self.path(STATE)))
        state = saved.model_copy(update=fields)
        self._save(state)
        return state

    def _save(self, state: RunState) -> None:
        content = state.model_dump_json().encode()
        if self.output.is_local:
            draft = Path(self.path(_NEXT_STATE))
            draft.write_bytes(content)
            draft.replace(self.path(STATE))
        else:
            self.output.fs.pipe_file(self.path(STATE), content)


@contextmanager
def readable(folder: RunFolder, name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        cause = "it is missing" if isinstance(error, FileNotFoundError) else str(error)
        raise InputError(
            f"Cannot read {folder.url(name)} ({cause.partition(chr(10))[0]}). Without it, "
            "published rows could move. Restore it, or choose another output folder."
        ) from None


@cache
def _code_checksum() -> bytes:
    modules = sorted(Path(__file__).parents[2].rglob("*.py"))
    code = [*map(Path.read_bytes, modules), b"pixels" * can_read_pixels()]
    code += [kind.name.encode() for kind in link_kinds()]
    return hashlib.sha256(b"".join(code)).hexdigest().encode()


def runs_in(output: OutputFolder) -> list[tuple[RunFolder, RunState]]:
    """List the folder's runs with their states, newest first. Those with no state are left out."""
    runs = [RunFolder(output, run_id) for run_id in output.run_ids()]
    found = [(run, state) for run in runs if (state := run.state())]
    return sorted(found, key=lambda pair: pair[1].started, reverse=True)
