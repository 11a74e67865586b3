"""Matches the names and patterns in the options to a table's columns."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from evensplit.columns.inference.decisions import Request
from evensplit.errors import InputError, some_of, suggestion
from evensplit.model.column_names import fold, identities
from evensplit.model.compact import ColumnRole, Schema
from evensplit.options.columns import ColumnOptions

LABEL_KINDS = ("tags", "count", "soft")
"""The column kinds that only a label can have, and a feature cannot."""


class _Finder:
    def __init__(self, names: Sequence[str], place: str, may_lack: Collection[str]) -> None:
        self._names, self._place, self._may_lack = names, place, may_lack
        self._by_spelling = dict(zip(identities(names), names, strict=True))
        self._by_spelling |= {name: name for name in names}
        self._most_commas = max((name.count(",") for name in names), default=0)

    def exact(self, name: str) -> str | None:
        return self._by_spelling.get(name, self._by_spelling.get(fold(name)))

    def one(self, parameter: str, name: str) -> Iterator[tuple[str, bool]]:
        if (found := self.exact(name)) is not None:
            yield found, True
        elif parameter not in self._may_lack:
            hint = suggestion(name, self._names)
            raise InputError(f"{parameter}: {self._place} has no column {name!r}. {hint}")

    def many(self, parameter: str, patterns: Iterable[str]) -> Iterator[tuple[str, bool]]:
        """Yield each column that the names or globs match, and whether it was named exactly.

        `parameter` is the option that they were given for, such as `labels`.
        """
        for part in (part for pattern in patterns for part in self._parts(pattern)):
            found = [] if self.exact(part) is not None else self._glob(part.strip())
            if parameter == "groups" and (sign := self._joining_sign(part)):
                yield from self.many(parameter, part.split(sign))
            elif found:
                yield from ((name, False) for name in found)
            else:
                yield from self.one(parameter, part)

    def pools(self, groups: Iterable[str]) -> dict[str, str]:
        """Map each column that is part of a group such as `a+b` or `a&b` to that group's name."""
        pools: dict[str, str] = {}
        for part in (part for pattern in groups for part in self._parts(pattern)):
            if sign := self._joining_sign(part):
                names = [name for name, _ in self.many("groups", part.split(sign))]
                pools |= dict.fromkeys(names, sign.join(sorted(names, key=fold)))
        return pools

    def _joining_sign(self, part: str) -> str | None:
        is_column = self.exact(part) is not None or self._glob(part.strip())
        return None if is_column else next((sign for sign in "+&" if sign in part), None)

    def _glob(self, pattern: str) -> list[str]:
        found = [name for name in self._names if fnmatchcase(name, pattern)]
        return found or [name for name in self._names if fnmatchcase(fold(name), fold(pattern))]

    def _parts(self, pattern: str) -> Iterator[str]:
        """Split a list of names at its commas, except those inside a column's name."""
        pieces, start = pattern.split(","), 0
        while start < len(pieces):
            ends = range(min(start + self._most_commas + 1, len(pieces)), start + 1, -1)
            end = next((end for end in ends if self.exact(",".join(pieces[start:end]))), start + 1)
            if (part := ",".join(pieces[start:end])).strip():
                yield part
            start = end


def request_columns(
    names: Sequence[str],
    options: ColumnOptions,
    known: Schema | None,
    defaults: Mapping[str, str],
    place: str,
    may_lack: Collection[str] = (),
) -> list[Request]:
    """Work out how to read each column, from the options and the previous run's schema, `known`.

    `defaults` holds the key and label columns that the file format implies, and `place` names the
    data in errors. The options listed in `may_lack` may name columns that are not in `names`.
    """
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"{place} has more than one column named {some_of(repeated)}.")
    finder = _Finder(names, place, may_lack)
    axes = dict.fromkeys(place_columns(names, options, place), "place")
    axes |= {time: "time"} if (time := time_column(names, options, place)) else {}
    roles = _stated_roles(finder, options, axes)
    if options.key is None and defaults.get("key") in names:
        roles.setdefault(defaults["key"], "key")
    for name in defaults.get("labels", "").split(",") if options.labels is None else ():
        if name and name in names:
            roles.setdefault(name, "label")
    kinds = _stated_kinds(finder, options)
    earlier = {finder.exact(column.name): column for column in known.columns} if known else {}
    pools = finder.pools(options.groups or ())
    patterns = {
        name: pattern
        for given, pattern in options.group_patterns.items()
        for name, _ in finder.one("group_patterns", given)
    }
    return [
        replace(it, pool=pools.get(it.name), pattern=patterns.get(it.name))
        if it.name in pools or it.name in patterns
        else it
        for it in (
            _request(name, roles.get(name), kinds.get(name), earlier.get(name), options)
            for name in names
        )
    ]


def time_column(names: Sequence[str], options: ColumnOptions, place: str) -> str | None:
    """The column that the `time` option names, if any. It may have another role too."""
    return next(_Finder(names, place, ()).one("time", options.time))[0] if options.time else None


def place_columns(names: Sequence[str], options: ColumnOptions, place: str) -> list[str]:
    """The latitude and longitude columns that the `place` option names, or an empty list."""
    if not options.place:
        return []
    found = [name for name, _ in _Finder(names, place, ()).many("place", options.place)]
    if len(found) != 2 or found[0] == found[1]:
        raise InputError(
            "place takes two columns, of latitudes and of longitudes (--place LAT,LON), "
            f"but it names {some_of(found) or 'none'}."
        )
    return found


def images_column(names: Sequence[str], options: ColumnOptions, place: str) -> str | None:
    """The column that the `images` option names, if any. It may have another role too."""
    named = options.images
    return next(_Finder(names, place, ()).one("images", named))[0] if named else None


def _stated_roles(finder: _Finder, options: ColumnOptions, axes: dict[str, str]) -> dict[str, str]:
    """Map column names to the roles that the options give them, such as key, label or group.

    Naming a column for two roles is an error. A glob matches only columns with no other role, and
    never those in `axes`, the time and coordinate columns. A column that a glob in `features`
    matches gets the role `matched`: it may be a feature, but need not be.
    """
    single = {"key": ("key", options.key), "subset": ("subset_column", options.subset_column)}
    single["embeddings"] = "embeddings", options.embeddings or None
    claims = [
        (name, is_exact, role)
        for role, (parameter, given) in single.items()
        if given is not None
        for name, is_exact in finder.one(parameter, given)
    ]
    plural = {"ignored": "ignore", "group": "groups", "label": "labels", "feature": "features"}
    for role, parameter in plural.items():
        found = finder.many(parameter, getattr(options, parameter) or ())
        claims += [(name, is_exact, role) for name, is_exact in found]

    roles: dict[str, str] = {}
    for name, is_exact, role in sorted(claims, key=lambda claim: not claim[1]):
        if name in axes and not is_exact:
            continue
        first = roles.setdefault(name, role if is_exact or role != "feature" else "matched")
        if is_exact and first != role:
            raise InputError(f"Column {name!r} is given two roles, {first} and {role}. Keep one.")
    return axes | roles


def _stated_kinds(finder: _Finder, options: ColumnOptions) -> dict[str, str]:
    found = [
        (is_exact, name, kind)
        for pattern, kind in options.kinds.items()
        for name, is_exact in finder.many("kinds", [pattern])
    ]
    return {name: kind for _, name, kind in sorted(found, key=lambda claim: claim[0])}


def _request(
    name: str,
    role: str | None,
    kind: str | None,
    earlier: ColumnRole | None,
    options: ColumnOptions,
) -> Request:
    may_be_label = role is None and options.labels is None
    may_be_feature = role == "matched" or (role is None and options.features is None)
    role = None if role == "matched" else role
    is_unclaimed = role is None
    if may_be_label and kind in LABEL_KINDS:
        role = "label"
    if role is None and earlier and not (kind and earlier.role == "carried"):
        role = _kept_role(earlier, may_be_label, may_be_feature, options)
    if role is None and not (may_be_label or may_be_feature):
        role = "unused"

    separator, is_stated = options.tag_separator, kind is not None
    if earlier and earlier.role == role and kind in (None, earlier.kind):
        is_stated |= earlier.is_stated or (separator is not None and earlier.kind == "tags")
        if kind or not _is_reopened(earlier, options):
            kind, separator = earlier.kind, separator or earlier.separator
    open_roles = may_be_label, may_be_feature
    is_unclaimed &= role != "label" and not is_stated
    return Request(
        name,
        role,
        kind,
        separator,
        is_stated,
        *open_roles,
        options.day_first,
        is_unclaimed=is_unclaimed,
    )


def _is_reopened(earlier: ColumnRole, options: ColumnOptions) -> bool:
    """Whether to infer the kind again: the column was empty, or a new option may change it."""
    option = options.tag_separator if earlier.role == "label" else options.day_first
    is_guess = earlier.kind == "category" and not earlier.is_stated
    return earlier.kind == "empty" or (is_guess and option is not None)


def _kept_role(
    earlier: ColumnRole, may_be_label: bool, may_be_feature: bool, options: ColumnOptions
) -> str | None:
    """The role, such as label or feature, that a column keeps from the previous run (`earlier`).

    None means that it is to be inferred again. A feature that may no longer be one becomes
    `unused`.
    """
    if (earlier.role == "label" and may_be_label) or (earlier.role == "feature" and may_be_feature):
        return earlier.role
    if earlier.role == "carried" and earlier.kind in ("unused", "id", "text"):
        return earlier.kind if options.features is None else None
    return "unused" if earlier.role == "feature" else None
