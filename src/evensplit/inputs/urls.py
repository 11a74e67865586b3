"""Splits and joins URLs, which may be signed (`a.csv?sig=1`) or chained (`zip://a::b`)."""

from evensplit.errors import without_queries


def file_name(path: str) -> str:
    return without_queries(path).rpartition("/")[2]


def inside(folder: str, name: str) -> str:
    """Return the path or URL of the file `name` in `folder`.

    In a chained fsspec URL, the name joins the first part: `zip://a::b` gives `zip://a/name::b`.
    """
    first, mark, rest = folder.partition("::") if "://" in folder else (folder, "", "")
    return f"{first.removesuffix('/')}/{name}{mark}{rest}"
