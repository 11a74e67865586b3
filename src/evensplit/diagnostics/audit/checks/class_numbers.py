"""Warns if files number their classes differently, since training uses numbers and not names."""

from collections import defaultdict
from collections.abc import Callable

from evensplit.diagnostics.audit.audited_split import AuditedSplit
from evensplit.diagnostics.audit.outcome import Observation, Outcome, Remedy
from evensplit.errors import counted, first_few, quoted

_REMEDY = Remedy(
    "A loader that goes by the numbers mixes these classes up. Number them alike in every file."
)


def check(audited: AuditedSplit) -> Outcome:
    files: dict[str, dict[str, str]] = defaultdict(dict)
    numbers: dict[str, dict[str, str]] = defaultdict(dict)
    for file, classes in audited.table.class_numbers.items():
        for number, name in classes.items():
            files[number].setdefault(name, file)
            numbers[name].setdefault(number, file)
    clashes = [_clash(number, own, quoted) for number, own in files.items() if len(own) > 1]
    clashes = clashes or [
        _clash(quoted(name), own, str) for name, own in numbers.items() if len(own) > 1
    ]
    if not clashes:
        return Outcome([])
    subject = counted(len(clashes), "class is", "classes are")
    message = f"{subject} numbered differently: {first_few(clashes, len(clashes), limit=2)}."
    return Outcome([Observation("class_numbers", message, _REMEDY)])


def _clash(subject: str, meanings: dict[str, str], spell: Callable[[str], str]) -> str:
    one, other, *_ = (f"{spell(meaning)} in {file}" for meaning, file in meanings.items())
    return f"{subject} is {one} but {other}"
