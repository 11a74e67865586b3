"""The remedies that several checks share, and the commands that carry them out."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Remedy
from evensplit.diagnostics.results import Audit

START_OVER = {"fresh": True, "keep_rows": None}


def split_again(audited: AuditedSplit, purpose: str) -> Remedy:
    """For a fault that a balanced split does not have. `purpose` is as in "to cover them"."""
    options = audited.origin.options
    if not audited.is_own:
        return Remedy(f"Split again {purpose}.", _same_sizes(audited) | _keys_as_groups(audited))
    # Published rows stay where they are, so only the new ones are drawn again.
    rerun = {} if audited.origin.is_pinned is None else {"keep_rows": True, "fresh": None}
    if options.method != "balanced":
        return Remedy(f"Use the balanced method {purpose}.", {"split.method": "balanced"} | rerun)
    return Remedy(
        f"Try another seed and more effort {purpose}.",
        {"split.seed": options.seed + 1, "split.effort": min(4 * options.effort, 10_000)} | rerun,
    )


def _same_sizes(audited: AuditedSplit) -> dict[str, Any]:
    split, fixed = audited.split, audited.table.fixed_subsets
    rows = dict(zip(split.names, split.sizes.tolist(), strict=True))
    # A size of 1 would be read as a share.
    sizes = {name: max(size, 2) for name, size in rows.items() if name not in fixed}
    return {"split.fractions": sizes | {max(sizes, key=sizes.__getitem__): "rest"}}


def _keys_as_groups(audited: AuditedSplit) -> dict[str, Any]:
    """A split needs keys that do not repeat."""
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
    """`write` turns a finding's changes into a command, in the words of whoever asked."""
    findings = (
        it if it.changes is None else replace(it, command=write(it.changes))
        for it in audit.findings
    )
    return replace(audit, findings=tuple(findings))
