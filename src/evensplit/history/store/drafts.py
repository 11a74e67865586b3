"""Chooses the folder that a run writes to. A published run is never written to again."""

import re

from evensplit.errors import InputError
from evensplit.history.store.names import MANIFEST
from evensplit.history.store.output_folder import REPEAT, OutputFolder
from evensplit.history.store.published import PublishedRun
from evensplit.history.store.run_folder import RunFolder, RunKind, runs_in
from evensplit.inputs.storage import share_file, writing_to


def unpublished_id(output: OutputFolder, run_id: str) -> str:
    """Return an unpublished folder name for `run_id`: itself, or else `run_id+2`, `+3` and so on.

    Counting from the highest number gives every stage the same answer, whatever is pruned between
    them.
    """
    pattern = re.compile(re.escape(run_id) + REPEAT)
    repeats = [int(found[1] or 1) for it in output.run_ids() if (found := pattern.fullmatch(it))]
    number = max(repeats, default=1)
    while _was_published(output, name := f"{run_id}+{number}" if number > 1 else run_id):
        number += 1
    return name


def _was_published(output: OutputFolder, run_id: str) -> bool:
    state = RunFolder(output, run_id).state()
    is_noted = state is not None and state.published
    return is_noted or run_id == output.current_id() or output.successor_of(run_id) is not None


def draft_to_continue(
    output: OutputFolder, run_id: str | None, from_start: bool
) -> RunFolder | None:
    """Find the unpublished run to resume, or None if a new one must be started.

    That is the run named `run_id`. With no id, and unless `from_start`, it is the newest one that
    builds on the published run. Raises if `run_id` names a published run, or a folder that is not a
    run.
    """
    current = output.current_id()
    if run_id is None:
        drafts = (
            run
            for run, state in ([] if from_start else runs_in(output))
            if state.kind == "split" and state.based_on == current and not state.published
        )
        return next(drafts, None)
    run = RunFolder(output, run_id)
    if not run.exists():
        return None
    state = run.state()
    if state is None or state.published or run_id == current:
        raise InputError(f"{run.url()} is published, or is not a run. Choose another run_id.")
    return run


def start_draft(
    run: RunFolder, previous: PublishedRun | None, kind: RunKind, from_start: bool
) -> None:
    """Create the run's folder. Unless `from_start`, fill it with the `previous` run's files."""
    if not (from_start or previous):
        raise InputError(f"{run.output.url} has no run to continue. Run the ingest pipeline first.")
    if previous and not from_start:  # Else the copy would be sealed with the damage in it.
        previous.require_intact(previous.manifest.subset_rows)
    with writing_to(run.url()):
        run.start(kind, based_on=previous.folder.id if previous else None)
        if previous and not from_start:
            _copy(previous, run)


def _copy(previous: PublishedRun, run: RunFolder) -> None:
    for name in previous.folder.own_files():
        if name != MANIFEST:
            share_file(previous.folder.url(name), run.url(name), run.output.storage_options)
    # The manifest names the folder that is to be published.
    ids = {"run_id": run.id, "previous_run_id": previous.folder.id}
    manifest = previous.manifest.model_copy(update=ids)
    run.output.fs.pipe_file(run.path(MANIFEST), manifest.model_dump_json(indent=2).encode())
