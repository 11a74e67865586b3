"""Chooses the folder that a run writes to. A published run is never written to again."""

from evensplit.errors import InputError
from evensplit.history.output_folder import OutputFolder, new_run_id
from evensplit.history.published import PublishedRun
from evensplit.history.run_folder import RunFolder, RunKind, runs_in


def draft_to_continue(
    output: OutputFolder, run_id: str | None, from_start: bool
) -> RunFolder | None:
    """The run that `run_id` names, or for a later stage the newest that is not published."""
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
    output: OutputFolder,
    previous: PublishedRun | None,
    run_id: str | None,
    kind: RunKind,
    from_start: bool,
) -> RunFolder:
    run = RunFolder(output, run_id or new_run_id())
    if from_start:
        run.start(kind)
    elif previous:
        run.start_from(previous.folder)
    else:
        raise InputError(f"{output.url} has no run to continue. Run the ingest pipeline first.")
    return run
