"""Manages the output folder: lists its runs, and publishes one by naming it in the CURRENT file."""

import logging
import os
import re
import secrets
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from evensplit.errors import InputError, TransientError
from evensplit.history.store.names import CURRENT, FOLDER_NAME, LINK, RUNS, STATE, SUCCESSORS
from evensplit.inputs.listing import OUTPUT_MARKER
from evensplit.inputs.storage import locate, writing_to
from evensplit.store_faults import store_fault

REPEAT = r"(?:\+(\d+))?"
"""A regex for the suffix of a run_id that is used again, such as the `+2` of `nightly+2`."""
RETRY_SECONDS = (0.2, 1.0, 3.0)
"""The wait before each retry of a write. More outlasts longer faults, and delays the error."""
_NO_RUN = ".first"

logger = logging.getLogger(__name__)


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}Z-{secrets.token_hex(3)}"


@dataclass(frozen=True)
class OutputFolder:
    """The local or remote folder that holds the runs, and records which one is published."""

    url: str
    storage_options: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def fs(self) -> AbstractFileSystem:
        fs, _ = locate(self.url, self.storage_options)
        # Other processes write here too, so no listing may be trusted twice.
        fs.invalidate_cache()
        return fs

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    def path(self, *parts: str) -> str:
        """A path inside the folder, in the form that `fs` takes."""
        return "/".join([locate(self.url, self.storage_options)[1].rstrip("/"), *parts])

    def url_of(self, *parts: str) -> str:
        return "/".join([self.url.rstrip("/"), *parts])

    def current_id(self) -> str | None:
        """The id of the published run, or None if there is none.

        On an object store CURRENT may lag behind, so the runs that replaced it are followed.
        """
        chain = [self._id_in(CURRENT)]
        while (successor := self.successor_of(chain[-1])) and successor not in chain:
            chain.append(successor)
        return chain[-1]

    def successor_of(self, run_id: str | None) -> str | None:
        """On an object store, the id of the run that replaced `run_id` (for None, the first run).

        Returns None if there is no such run, or if the folder is local.
        """
        return None if self.is_local else self._id_in(SUCCESSORS, run_id or _NO_RUN)

    def _id_in(self, *parts: str) -> str | None:
        try:
            run_id = self.fs.cat_file(self.path(*parts)).decode(errors="replace").strip()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not re.fullmatch(f"{FOLDER_NAME}{REPEAT}", run_id):
            raise InputError(
                f"{self.url_of(*parts)} does not hold a run's id. Write the name of the "
                f"published folder under {RUNS}/ into it, or choose another output folder."
            )
        return run_id

    def run_ids(self) -> list[str]:
        try:
            paths = self.fs.ls(self.path(RUNS), detail=False)
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [path.rstrip("/").rpartition("/")[2] for path in paths]

    def prepare(self) -> None:
        """Create the folder, and put a marker file in it so that it is never read as input.

        On an object store, also update CURRENT, the file that names the published run, if it lags.
        """
        if self.fs.isfile(self.path()):
            raise InputError(f"The output folder {self.url} is a file. Choose another.")
        with writing_to(self.url):
            if self.is_local:
                self.fs.makedirs(self.path(), exist_ok=True)
            self.fs.pipe_file(self.path(OUTPUT_MARKER), b"")
        if not self.is_local:
            self._update_current()

    def wait_for_turn(self, timeout: float) -> AbstractContextManager[Any]:
        """Take the folder's lock, as a context manager. Object stores have no lock.

        Raises `TransientError` if another run still holds the lock after `timeout` seconds.
        """
        if not self.is_local:
            return nullcontext()
        lock = FileLock(self.path(".run.lock"), thread_local=False)
        with suppress(Timeout):
            return lock.acquire(blocking=False)
        logger.info("Another run is writing to %s. Waiting up to %g s.", self.url, timeout)
        try:
            return lock.acquire(timeout=timeout)
        except Timeout:
            raise TransientError(
                f"Another run is still writing to {self.url}. Run again when it has ended, "
                "or raise lock_timeout."
            ) from None

    def commit(self, run_id: str, replacing: str | None) -> None:
        """Publish `run_id` in place of the run `replacing`, which is None for the first run.

        Raises `TransientError` if another run has been published meanwhile.
        """
        commit = self._commit_locally if self.is_local else self._commit_to_store
        with writing_to(self.url_of(CURRENT)):
            commit(run_id, replacing)

    def _commit_locally(self, run_id: str, replacing: str | None) -> None:
        with FileLock(self.path(".commit.lock")):
            self._require_current(replacing)
            draft = Path(self.path(f".{CURRENT}.new"))
            draft.write_text(f"{run_id}\n")
            flush_to_disk(str(draft))
            draft.replace(self.path(CURRENT))
            self.point_link_at(run_id)

    def _commit_to_store(self, run_id: str, replacing: str | None) -> None:
        """Publish on an object store, by creating a file that names the old run's successor.

        Only one run can create it. Any later run can bring CURRENT up to date, so a crash blocks
        nothing.
        """
        if self.successor_of(replacing) is None:
            self._require_current(replacing)
            _retrying(partial(self._claim, run_id, replacing))
        if (winner := self.successor_of(replacing)) != run_id:
            raise self._overtaken_by(winner)
        self._update_current()

    def _claim(self, run_id: str, replacing: str | None) -> None:
        try:
            path = self.path(SUCCESSORS, replacing or _NO_RUN)
            self.fs.pipe_file(path, f"{run_id}\n".encode(), mode="create")
        except OSError:
            # If it exists, a rival made it, or else a try of ours whose reply was lost.
            if self.successor_of(replacing) is None:
                raise

    def _update_current(self) -> None:
        # A slow write can land after a newer run's, so look again after each.
        while (newest := self.current_id()) != self._id_in(CURRENT):
            _retrying(partial(self.fs.pipe_file, self.path(CURRENT), f"{newest}\n".encode()))

    def _require_current(self, expected: str | None) -> None:
        if (current := self.current_id()) != expected:
            raise self._overtaken_by(current)

    def _overtaken_by(self, run_id: str | None) -> TransientError:
        return TransientError(
            f"Another run ({run_id}) was published to {self.url} while this one ran, so "
            "this one was not. Run again from the start, to build on it."
        )

    def point_link_at(self, run_id: str) -> None:
        link, draft = Path(self.path(LINK)), Path(self.path(f".{LINK}.link"))
        # Anything else of that name is the user's, or CURRENT itself where case is ignored.
        is_ours = link.is_symlink() and link.readlink().parent == Path(RUNS)
        if is_ours or not os.path.lexists(link):
            with suppress(OSError):  # Some file systems have no links.
                draft.unlink(missing_ok=True)
                draft.symlink_to(Path(RUNS, run_id), target_is_directory=True)
                draft.replace(link)
        elif (link / STATE).exists():
            logger.warning("%s is a copy of a run, and is never updated. Delete it.", link)


def _retrying(write: Callable[[], object]) -> object:
    """Retry a write that conflicted with another run's. Store clients do not retry those."""
    for seconds in RETRY_SECONDS:
        try:
            return write()
        except Exception as error:
            if not store_fault(error):
                raise
        time.sleep(seconds)
    return write()


def flush_to_disk(path: str) -> None:
    with open(path, "r+b") as file:
        os.fsync(file.fileno())
