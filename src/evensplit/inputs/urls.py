"""The parts of a URL, which may be signed, as in `a.csv?sig=1`, or chained, as in `zip://a::b`."""

from evensplit.errors import without_queries


def file_name(path: str) -> str:
    return without_queries(path).rpartition("/")[2]


def inside(folder: str, name: str) -> str:
    """The URL of a file in `folder`. In a chain, the first link names the folder."""
    first, mark, rest = folder.partition("::") if "://" in folder else (folder, "", "")
    return f"{first.removesuffix('/')}/{name}{mark}{rest}"
