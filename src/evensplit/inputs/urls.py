"""Splits and joins URLs, which may be signed (`a.csv?sig=1`) or chained (`zip://a::b`)."""

from evensplit.errors import without_queries


def file_name(path: str) -> str:
    return without_queries(path).rpartition("/")[2]


def inside(folder: str, name: str) -> str:
    """Return the URL of the file `name` in `folder`. In `zip://a::b`, it is added to `zip://a`."""
    first, mark, rest = folder.partition("::") if "://" in folder else (folder, "", "")
    return f"{first.removesuffix('/')}/{name}{mark}{rest}"
