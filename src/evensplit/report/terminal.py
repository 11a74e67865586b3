"""What a run prints last: the summary in about a dozen lines."""

from collections.abc import Iterator, Mapping
from typing import Any

from evensplit.errors import quoted, some_of
from evensplit.report import words

_MOST_SUBSETS = 10
_MOST_WARNINGS = 6
_ROLES = {"key": "key", "group": "groups", "subset": "subsets", "feature": "features"}
_FIRST_RUN = (
    "No earlier split was found in the output folder, so every row was free to move. "
    "Keep that folder between runs, or rows that were trained on can be held out."
)
_ULTRALYTICS = (
    "Ultralytics tunes on the folder val and never reads dev. To train with it, ask for "
    "--fractions train=0.8,val=0.1,test=0.1 --fresh."
)

Line = tuple[str, str | None]


def closing_lines(summary: Mapping[str, Any], report_url: str) -> str:
    """`summary` is the result of `summarize`."""
    run, advice = summary["run"] or {}, summary["advice"] or {}
    lines = [
        ("Sizes:", _sizes_text(summary)),
        ("Time:", _note(summary, "periods")),
        ("Place:", _note(summary, "blocks")),
        ("Labels:", _labels_text(summary)),
        ("History:", _FIRST_RUN if run and not run["previous_id"] else None),
        ("Changes:", run.get("changes_text")),
        ("Drift:", run.get("drift_text")),
        ("Columns:", _columns_text(summary)),
        ("Groups:", _groups_text(summary)),
        ("Ids:", _note(summary, "unseen_ids")),
        ("Found:", summary["found_text"]),
        ("Verdict:", summary["headline"]),
        ("", summary["scope"]),
        *_findings(summary["findings"]),
        ("Note:", _note(summary, "drift")),
        ("Note:", _names_note(summary)),
        ("Advice:", advice.get("text")),
        ("Report:", report_url),
    ]
    return "\n".join(f"{title:9}{_printable(text)}" for title, text in lines if text)


def _findings(findings: list[dict[str, Any]]) -> Iterator[Line]:
    """A command that mends several findings follows the last of them."""
    failures, warnings = (
        [it for it in findings if it["severity"] == severity] for severity in ("failure", "warning")
    )
    shown = failures + warnings[:_MOST_WARNINGS]
    for place, finding in enumerate(shown):
        title = f"{finding['severity'].capitalize()}:"
        yield title, f"{finding['message']} {finding['remedy']}".rstrip()
        if all(later["command"] != finding["command"] for later in shown[place + 1 :]):
            yield "To mend:", finding["command"]
    if n_more := len(warnings[_MOST_WARNINGS:]):
        yield "", f"The report has {words.counted(n_more, 'more warning')}."


def _names_note(summary: Mapping[str, Any]) -> str | None:
    """Class folders have no data.yaml, which would tell a trainer what each subset is for."""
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
    names = _named(summary, "label")
    return some_of(names) if names else "none. Name them with --labels."


def _columns_text(summary: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{title} {some_of(names, 3)}"
        for role, title in (_ROLES | {"carried": "carried along"}).items()
        if (names := _named(summary, role))
    )


def _groups_text(summary: Mapping[str, Any]) -> str | None:
    found = [f"{quoted(name)} ({why})" for name, why in summary["found_groups"].items()]
    return f"Found {'; '.join(found)}. For no groups, give --groups ''." if found else None


def _named(summary: Mapping[str, Any], role: str) -> list[str]:
    return [column["name"] for column in summary["columns"] if column["role"] == role]


def _printable(text: str) -> str:
    """A name must not start a line of its own, or send the terminal an escape sequence."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
