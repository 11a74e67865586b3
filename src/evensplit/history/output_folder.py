"""The output folder: its runs, and the CURRENT file whose replacement publishes one."""

import logging
import os
import re
import secrets
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from evensplit.errors import EvensplitError, InputError
from evensplit.files.listing import OUTPUT_MARKER
from evensplit.files.storage import locate
from evensplit.options.parameters import FOLDER_NAME

CURRENT = "CURRENT"
LINK = "current"
RUNS = "runs"
STATE = ".run.json"

logger = logging.getLogger(__name__)


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}Z-{secrets.token_hex(3)}"


@dataclass(frozen=True)
class OutputFolder:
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
        """A place in the folder, as `fs` spells it."""
        return "/".join([locate(self.url, self.storage_options)[1].rstrip("/"), *parts])

    def url_of(self, *parts: str) -> str:
        return "/".join([self.url.rstrip("/"), *parts])

    def current_id(self) -> str | None:
        try:
            run_id = self.fs.cat_file(self.path(CURRENT)).decode(errors="replace").strip()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not re.fullmatch(FOLDER_NAME, run_id):
            raise InputError(
                f"{self.url_of(CURRENT)} does not hold a run's id. Write the name of the "
                f"published folder under {RUNS}/ into it, or choose another output folder."
            )
        return run_id

    def run_ids(self) -> list[str]:
        if not self.fs.isdir(self.path(RUNS)):
            return []
        return [
            path.rstrip("/").rpartition("/")[2]
            for path in self.fs.ls(self.path(RUNS), detail=False)
        ]

    def prepare(self) -> None:
        """Make the folder, and mark it so that it is never read as input."""
        if self.fs.isfile(self.path()):
            raise InputError(f"The output folder {self.url} is a file. Choose another.")
        if self.is_local:
            self.fs.makedirs(self.path(), exist_ok=True)
        self.fs.pipe_file(self.path(OUTPUT_MARKER), b"")

    def wait_for_turn(self, timeout: float) -> AbstractContextManager[Any]:
        """Holds other local runs back until it is exited. Object stores have no locks."""
        if not self.is_local:
            return nullcontext()
        lock = FileLock(self.path(".run.lock"), thread_local=False)
        with suppress(Timeout):
            return lock.acquire(blocking=False)
        logger.info("Another run is writing to %s. Waiting up to %g s.", self.url, timeout)
        try:
            return lock.acquire(timeout=timeout)
        except Timeout:
            raise EvensplitError(
                f"Another run is still writing to {self.url}. Run again when it has ended, "
                "or raise lock_timeout."
            ) from None

    def commit(self, run_id: str, replacing: str | None) -> None:
        """Publish a run, provided that the one it was built on is still the published one."""
        if self.is_local:
            self._commit_locally(run_id, replacing)
        else:
            self._commit_to_store(run_id, replacing)

    def _commit_locally(self, run_id: str, replacing: str | None) -> None:
        with FileLock(self.path(".commit.lock")):
            self._require_current(replacing)
            draft = Path(self.path(f".{CURRENT}.new"))
            draft.write_text(f"{run_id}\n")
            flush_to_disk(str(draft))
            draft.replace(self.path(CURRENT))
            self.point_link_at(run_id)

    def _commit_to_store(self, run_id: str, replacing: str | None) -> None:
        fs, path = self.fs, self.path(CURRENT)
        condition: dict[str, str] = {}
        if "s3" in fs.protocol:
            # The tag is read first, so a commit that slips in after it fails one of the checks.
            condition = {"IfMatch": fs.info(path)["ETag"]} if replacing else {"IfNoneMatch": "*"}
        self._require_current(replacing)
        try:
            fs.pipe_file(path, f"{run_id}\n".encode(), **condition)
        except OSError:
            self._require_current(replacing)
            raise

    def _require_current(self, expected: str | None) -> None:
        if (current := self.current_id()) != expected:
            raise EvensplitError(
                f"Another run ({current}) was published to {self.url} while this one ran, so "
                "this one was not. Run again to build on it."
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


def flush_to_disk(path: str) -> None:
    with open(path, "r+b") as file:
        os.fsync(file.fileno())
