"""The registry of `LinkKind`s, the rules that keep rows together: built-in ones and plugins."""

import sys
from functools import cache
from importlib.metadata import entry_points

from evensplit.errors import InputError
from evensplit.links.blocks import BlockLinks
from evensplit.links.embeddings.kind import EmbeddingLinks
from evensplit.links.groups import GroupLinks
from evensplit.links.images.kind import ImageLinks
from evensplit.links.link_kind import LinkKind, LinkWords
from evensplit.links.repeated_rows import RepeatedRowLinks
from evensplit.links.text.kind import TextLinks

BUILT_IN = (GroupLinks, BlockLinks, RepeatedRowLinks, TextLinks, EmbeddingLinks, ImageLinks)
ENTRY_POINT = "evensplit.links"
_KEY_WORDS = LinkWords("share a key with another subset", "the key", check="shared_key")


def link_kinds() -> list[LinkKind]:
    """List the built-in kinds of link, then those that other packages add by entry point."""
    return _found_on(tuple(sys.path))


def link_words() -> dict[str, LinkWords]:
    """Map each kind of link to its phrases for the report, in the order of reporting."""
    return {"key": _KEY_WORDS} | {kind.reason: kind.words for kind in link_kinds()}


@cache
def _found_on(search_path: tuple[str, ...]) -> list[LinkKind]:
    """Instantiate the built-in and plugin `LinkKind`s. `search_path` is only the cache's key."""
    kinds: list[LinkKind] = [kind() for kind in BUILT_IN]
    for entry in sorted(entry_points(group=ENTRY_POINT), key=lambda entry: entry.name):
        kind = entry.load()()
        if not isinstance(kind, LinkKind) or kind.name in [known.name for known in kinds]:
            raise InputError(
                f"The entry point {entry.value} in {ENTRY_POINT} must be a subclass of "
                "evensplit.LinkKind with a name of its own. Mend or uninstall its package."
            )
        kinds.append(kind)
    return kinds
