"""The remedies that several checks share, and the commands that carry them out."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Remedy
from evensplit.diagnostics.results import Audit, Finding

START_OVER: dict[str, Any] = {"fresh": True, "keep_rows": None}


def split_again(audited: AuditedSplit, purpose: str) -> Remedy:
    """Build the advice to split again, with the parameter changes that should fix the fault.

    `purpose` completes its sentence, as in "to cover them".
    """
    options = audited.origin.options
    if not audited.is_own:
        return Remedy(f"Split again {purpose}.", _same_sizes(audited) | _keys_as_groups(audited))
    # Published rows stay where they are, so only the new ones are drawn again.
    rerun = START_OVER if audited.origin.is_pinned is None else {"keep_rows": True, "fresh": None}
    if options.method != "balanced":
        return Remedy(f"Use the balanced method {purpose}.", {"split.method": "balanced"} | rerun)
    changes: dict[str, Any] = {"split.seed": options.seed + 1}
    if may_help := any(gap.effort_may_help for gap in audited.origin.gaps):
        changes["split.effort"] = min(4 * options.effort, 10_000)
    return Remedy(f"Try another seed{' and more effort' * may_help} {purpose}.", changes | rerun)


def _same_sizes(audited: AuditedSplit) -> dict[str, Any]:
    split, fixed = audited.split, audited.table.fixed_subsets
    rows = dict(zip(split.names, split.sizes.tolist(), strict=True))
    # A size of 1 would be read as a share.
    sizes = {name: max(size, 2) for name, size in rows.items() if name not in fixed}
    return {"split.fractions": sizes | {max(sizes, key=sizes.__getitem__): "rest"}}


def _keys_as_groups(audited: AuditedSplit) -> dict[str, Any]:
    """The parameter changes that turn a key column with repeated values into a group column.

    A split refuses repeated keys. Empty if no key repeats.
    """
    if audited.table.equal_keys is None:
        return {}
    key = next(role.name for role in audited.table.schema.columns if role.role == "key")
    schema = audited.table.schema
    parts = {it.name: it for it in schema.entities if it.pattern and it.use == "kept"}
    groups = [one.column for one in audited.links.sets if one.kind == "group" and one.is_binding]
    columns = [it for it in dict.fromkeys([*groups, key]) if it not in parts]
    patterns = {it.columns[0]: it.pattern for it in parts.values()}
    changes = {"columns.key": None, "columns.groups": columns}
    return changes | ({"columns.group_patterns": patterns} if patterns else {})


def with_commands(audit: Audit, write: Callable[[Mapping[str, Any]], str]) -> Audit:
    """Return a copy of `audit` in which each finding with `changes` has a command, from `write`.

    If the audit passed, its rows get published, so changes that would keep them start over instead.
    """

    def commanded(finding: Finding) -> Finding:
        if (changes := finding.changes) is None:
            return finding
        if audit.passed and changes.get("keep_rows"):  # Its new rows are now published too.
            changes = changes | START_OVER
        return replace(finding, changes=changes, command=write(changes))

    return replace(audit, findings=tuple(map(commanded, audit.findings)))
