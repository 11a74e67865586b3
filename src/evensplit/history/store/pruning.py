"""Deletes old runs, for a user who asks to keep only a few."""

from contextlib import nullcontext

from evensplit.history.store.names import BESIDE_SUBSETS, DIGEST_SUFFIX, DIGESTS
from evensplit.history.store.output_folder import OutputFolder
from evensplit.history.store.run_folder import RunFolder, runs_in
from evensplit.history.store.seals import keeping_stamps
from evensplit.inputs.kinds import input_kinds


def prune(output: OutputFolder, keep: int, own: str | None) -> None:
    """Delete all but the newest `keep` runs, the newest `keep` published ones, and the run `own`.

    Published runs are counted apart, so that failures never push out one that is being read. On an
    object store, a run that may still be about to publish is kept too.
    """
    current, runs = output.current_id(), runs_in(output)
    published = [run.id for run, state in runs if state.published or run.id == current]
    kept = {own, current, *published[:keep]}
    with keeping_stamps(RunFolder(output, current)) if current and runs[keep:] else nullcontext():
        for run, state in runs[keep:]:
            # Without a lock, there is no telling a dead run from one that is about to publish.
            is_rival = state.kind == "split" and state.based_on == current
            if run.id not in kept and (output.is_local or not is_rival):
                run.delete(_leftovers(run) if state.files is None else state.files)


def _leftovers(run: RunFolder) -> list[str]:
    """List the files that a killed run seems to have written, judging by their paths.

    Such a run left no list of its own files, which is needed to delete them.
    """
    files = set(run.files())
    digests = (name for name in files if name.startswith(f"{DIGESTS}/"))
    partitions = {name.removeprefix(f"{DIGESTS}/").removesuffix(DIGEST_SUFFIX) for name in digests}
    written = {name for kind in input_kinds() for name in kind.leftovers(partitions, files)}
    return [name for name in files if name in written or name.partition("/")[0] in BESIDE_SUBSETS]
