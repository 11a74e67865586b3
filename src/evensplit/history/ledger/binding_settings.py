"""Fills in a rerun's omitted settings from the published run, and rejects conflicting ones."""

import logging
from typing import Any

from evensplit.division.by_time import named_for_cuts
from evensplit.errors import InputError, some_of
from evensplit.history.store.manifest import Manifest, Settings
from evensplit.model.column_names import fold
from evensplit.model.compact import Schema
from evensplit.options.columns import ColumnOptions
from evensplit.options.marks import inherited
from evensplit.options.parameters import RerunOptions
from evensplit.options.split import SplitOptions
from evensplit.options.validated import Options

CHOICES = (
    "  --fresh (fresh=true)          start over, so that rows may change subset\n"
    "  --keep-rows (keep_rows=true)  leave the published rows in place, and go on\n"
    "  another output folder         keep both splits"
)
_MAY_BE_BLANK = ("key", "subset_column", "time", "block", "gap")

logger = logging.getLogger(__name__)


def settings_of(schema: Schema, options: SplitOptions) -> Settings:
    return Settings(
        fractions=options.fractions,
        seed=options.seed,
        key=next((column.name for column in schema.columns if column.role == "key"), None),
        groups=list(schema.named_groups),
    )


def fill_in_settings(
    columns: ColumnOptions, split: SplitOptions, published: Manifest | None
) -> tuple[ColumnOptions, SplitOptions]:
    """Return the options, with omitted ones that a rerun inherits taken from the `published` run.

    An option given as an empty string means "no column", and becomes None.
    """
    if published:
        used = published.columns
        columns = _filled(columns, used)
        # Label roles carry over anyway. Copying their names lets an unchanged rerun be skipped.
        if columns.labels is None and columns.model_copy(update={"labels": used.labels}) == used:
            columns = used
        split = _filled(split, published.split)
        split.require_distinct_names()
    blank = {name: None for name in _MAY_BE_BLANK if getattr(columns, name) == ""}
    return columns.model_copy(update=blank), named_for_cuts(split, columns.cuts)


def require_same_rules(
    published: Manifest,
    schema: Schema,
    columns: ColumnOptions,
    split: SplitOptions,
    rerun: RerunOptions,
) -> None:
    require_same_order(published, schema, split)
    if not rerun.keep_rows:
        require_same_settings(published, schema, columns, split)


def require_same_settings(
    published: Manifest, schema: Schema, columns: ColumnOptions, split: SplitOptions
) -> None:
    before = _comparable(published.settings)
    now = _comparable(settings_of(schema, split))
    # Naming a group that was found and kept whole changes nothing.
    found = set(map(fold, published.roles.kept_groups))
    before["groups"] = sorted(set(map(fold, published.settings.groups)) - found)
    now["groups"] = sorted(set(map(fold, schema.named_groups)) - found)
    differences = [
        f"{name} was {before[name]!r} and is now {now[name]!r}"
        for name in now
        if before[name] != now[name]
    ]
    places = [str(it.place or "none") for it in (published.roles, schema)]
    if not is_same_column(*places):
        differences.append(f"place was {places[0]} and is now {places[1]}")
    if schema.time and (gap := published.columns.gap) != columns.gap:
        differences.append(f"gap was {gap!r} and is now {columns.gap!r}")
    differences += _label_differences(published.roles, schema, columns)
    if differences:
        raise InputError(
            f"The settings differ from the published run's: {'; '.join(differences)}.\n"
            f"Leave them off to keep the published ones, or choose:\n{CHOICES}"
        )


def require_same_order(published: Manifest, schema: Schema, split: SplitOptions) -> None:
    """Raise if the time column, or the order of the subsets in time, has changed."""
    before, now = published.roles.time, schema.time
    if not is_same_column(before, now):
        by_time = [f"by the times in {it!r}" if it else "not by time" for it in (before, now)]
        change = f"The published split is {by_time[0]}, and this one is {by_time[1]}"
    elif now and tuple(published.settings.fractions) != split.names:
        change = f"The published subsets are {some_of(list(published.subset_rows))}, in that order"
    else:
        return
    raise InputError(
        f"{change}. Rows that were trained on could then be held out. "
        "Start over with --fresh (fresh=true), or choose another output folder."
    )


def is_same_column(first: str | None, second: str | None) -> bool:
    return (first and fold(first)) == (second and fold(second))


def _filled(given: Any, used: Options) -> Any:
    held = {
        name: getattr(used, name)
        for name in inherited(type(used))
        if (name not in given.model_fields_set or getattr(given, name) is None)
        and getattr(used, name) != getattr(given, name)
    }
    for name, value in held.items():
        logger.info("As in the published run, unless you give --fresh: %s is %r", name, value)
    return given.model_copy(update=held)


def _label_differences(before: Schema, now: Schema, columns: ColumnOptions) -> list[str]:
    """Describe each column that has become a label, or another kind of label, since the last run.

    Only changes that the user's options ask for count, not those that were merely inferred.
    """
    earlier = {fold(column.name): column for column in before.columns}
    differences = []
    for column in now.columns:
        was = earlier.get(fold(column.name))
        if column.role != "label" or was is None or was.kind in ("constant", "empty"):
            continue
        if was.role != "label" and (columns.labels or column.is_stated):
            differences.append(f"{column.name!r} was not among the labels")
        elif was.role == "label" and column.is_stated and was.kind != column.kind:
            differences.append(f"the kind of {column.name!r} was {was.kind}, not {column.kind}")
    return differences


def _comparable(settings: Settings) -> dict[str, object]:
    """The settings normalised for comparison: fractions rounded, and column names folded."""
    return settings.model_dump() | {
        "fractions": {
            name: round(size, 9) if isinstance(size, float) else size
            for name, size in settings.fractions.items()
        },
        "key": settings.key and fold(settings.key),
        "groups": sorted(map(fold, settings.groups)),
    }
