"""The parts of a URL, which may be signed, as in `a.csv?sig=1`, or chained, as in `zip://a::b`."""

import re

_QUERY = re.compile(r"""(https?://[^\s?]*)\?[^\s"]*[^\s"'.,:)]""")


def without_queries(text: str) -> str:
    """`text` without the queries of its web addresses, which may hold a signature."""
    return _QUERY.sub(r"\1", text)


def file_name(path: str) -> str:
    return without_queries(path).rpartition("/")[2]


def inside(folder: str, name: str) -> str:
    """The URL of a file in `folder`. In a chain, the first link names the folder."""
    first, mark, rest = folder.partition("::") if "://" in folder else (folder, "", "")
    return f"{first.removesuffix('/')}/{name}{mark}{rest}"
