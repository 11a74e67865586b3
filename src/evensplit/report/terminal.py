"""Formats the short summary that is printed at the end of a run."""

from collections.abc import Iterator, Mapping
from typing import Any

from evensplit.errors import first_few, quoted, some_of
from evensplit.history.store.names import REPORT
from evensplit.report import words

MOST_WORDS = 200
"""The most words in the printed summary. More shows more findings, but is less often read."""
_ERROR_WORDS = 15
"""How many of `MOST_WORDS` are reserved for the error message that follows a failed audit."""
_MOST_SUBSETS = 10
"""How many subsets the Sizes line lists. More leaves less room for findings."""
_ROLES = {"key": "key", "subset": "subsets", "feature": "features"}
_FIRST_RUN = "No earlier split was found. Keep the output folder, so that reruns move no row."
_ULTRALYTICS = (
    "Ultralytics tunes on val and never reads dev. For it, give "
    "--fractions train=0.8,val=0.1,test=0.1 --fresh."
)
_MORE = "More failures and warnings in the report: {}."
_URGENT = ("rows_set_aside", "short_hold_out", "label_giveaway")
"""Warnings that are shown before other findings, where not all fit."""

Line = tuple[int, str, str | None]
"""A summary line: (rank, title, text). Rank 0 always shows, and others lowest first if they fit."""


def closing_lines(summary: Mapping[str, Any], report_url: str) -> str:
    """Format the result of `summarize` for the terminal.

    The least important lines are left out, to keep to about `MOST_WORDS` words.
    """
    run, advice = summary["run"] or {}, summary["advice"] or {}
    found = [it for it in summary["findings"] if it["severity"] != "note"]
    findings = list(_findings(found))
    scope: Line = (0, "", summary["scope"])
    is_clean = summary["passed"] and not summary["has_leak"]
    has_command = any(title == "To mend:" for _, title, _ in findings)
    lines: list[Line] = [
        (0, "Sizes:", _sizes_text(summary)),
        (2, "Time:", _note(summary, "periods")),
        (2, "Place:", _note(summary, "blocks")),
        (0, "Labels:", _labels_text(summary)),
        (2, "History:", _FIRST_RUN if run and not run["previous_id"] else None),
        (2, "Changes:", run.get("changes_text")),
        (6, "Drift:", run.get("drift_text")),
        (7, "Columns:", _columns_text(summary)),
        (1, "Groups:", _groups_text(summary)),
        (2, "Ids:", _note(summary, "unseen_ids")),
        (2, "Copies:", _copies_text(summary)),
        (0, "Found:", summary["found_text"]),
        (0, "Verdict:", summary["headline"]),
        *([scope, *findings] if is_clean else [*findings, scope]),
        (6, "Note:", _note(summary, "drift")),
        (2, "Note:", _names_note(summary)),
        (4, "Advice:", advice.get("brief")),
        (4, "Next:", None if has_command else _next_step(summary, report_url)),
        (0, "Report:", report_url),
    ]
    shown = _fitting([it for it in lines if it[2]], 0 if summary["passed"] else _ERROR_WORDS)
    if n_more := len(found) - sum(title in ("Failure:", "Warning:") for _, title, _ in shown):
        shown.insert(-1, (0, "", _MORE.format(n_more)))
    return "\n".join(f"{title:9}{_printable(text or '')}" for _, title, text in shown)


def _fitting(lines: list[Line], reserved: int) -> list[Line]:
    room, chosen = MOST_WORDS - reserved - len(_MORE.split()), set()
    for place, (rank, title, text) in sorted(enumerate(lines), key=lambda it: it[1][0]):
        if (length := len(f"{title} {text}".split())) <= room or rank == 0:
            room -= length
            chosen.add(place)
    return [line for place, line in enumerate(lines) if place in chosen]


def _findings(findings: list[dict[str, Any]]) -> Iterator[Line]:
    """Yield a line per finding, and one with the command that fixes the gravest fixable one."""
    mended = next((it for it in findings if it["command"]), None)
    for finding in findings:
        rank = 3 if finding["severity"] == "failure" else 5
        rank = 0 if finding in (findings[0], mended) else 1 if finding["check"] in _URGENT else rank
        text = f"{finding['message']} {finding['remedy']}".rstrip()
        yield rank, f"{finding['severity'].capitalize()}:", text
        if finding is mended:
            yield 0, "To mend:", finding["command"]


def _next_step(summary: Mapping[str, Any], report_url: str) -> str | None:
    if not (summary["run"] and summary["passed"]):
        return None
    if command := (summary["advice"] or {}).get("command"):
        return command
    is_usual = [size["subset"] for size in summary["sizes"]] == ["train", "dev", "val"]
    usage = "Tune on dev, and keep val for the final score. " * is_usual
    return f"{usage}Read the subsets from {report_url.removesuffix(REPORT)}"


def _names_note(summary: Mapping[str, Any]) -> str | None:
    """A warning that Ultralytics ignores dev, for image class folders split into dev and val."""
    names = {size["subset"] for size in summary["sizes"]}
    are_class_folders = _named(summary, "key") == ["image"] and "label" in _named(summary, "label")
    is_misread = {"dev", "val"} <= names and "sha256" in _named(summary, "carried")
    return _ULTRALYTICS if summary["run"] and are_class_folders and is_misread else None


def _note(summary: Mapping[str, Any], check: str) -> str | None:
    return next((it["message"] for it in summary["findings"] if it["check"] == check), None)


def _sizes_text(summary: Mapping[str, Any]) -> str:
    sizes = summary["sizes"]
    parts = [
        f"{size['subset']} {size['rows']:,} ({words.percent(size['share'])})"
        for size in sizes[:_MOST_SUBSETS]
    ]
    if len(sizes) > _MOST_SUBSETS:
        parts.append(f"and {len(sizes) - _MOST_SUBSETS} more")
    return f"{words.counted(summary['rows'], 'row')}: {', '.join(parts)}"


def _labels_text(summary: Mapping[str, Any]) -> str:
    if not (columns := _named(summary, "label")):
        return f"none. Name them with --labels COLUMN{' --fresh' * bool(summary['run'])}."
    classes = summary["commonest_labels"]
    if len(columns) > 1 or not classes or columns[0] in classes:  # A flag has no class names.
        return some_of(columns)
    names = (quoted(words.shortened(it.removeprefix(f"{columns[0]}="), 30)) for it in classes)
    return f"{quoted(columns[0])}: {first_few(names, summary['counts']['labels'])}"


def _columns_text(summary: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{title} {some_of(names, 3)}"
        for role, title in (_ROLES | {"carried": "carried along"}).items()
        if (names := _named(summary, role))
    )


def _groups_text(summary: Mapping[str, Any]) -> str | None:
    found, named = summary["found_groups"], _named(summary, "group")
    kept = "" if _note(summary, "shared_group") else " Each lies in one subset."
    if not found:
        return f"{some_of(named, 3)}.{kept}" if named else None
    told = first_few((f"{quoted(name)} ({why})" for name, why in found.items()), len(found))
    return (
        f"Found {told}.{kept} For no groups, give --groups ''{' --fresh' * bool(summary['run'])}."
    )


def _copies_text(summary: Mapping[str, Any]) -> str | None:
    count = summary["counts"]["disagreeing_copies"]
    return (
        f"{count:,} rows have a copy with another label. The report lists them." if count else None
    )


def _named(summary: Mapping[str, Any], role: str) -> list[str]:
    return [column["name"] for column in summary["columns"] if column["role"] == role]


def _printable(text: str) -> str:
    """Escape control characters, so that a name cannot start a line or steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
