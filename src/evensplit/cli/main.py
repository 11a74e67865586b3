"""The `evensplit` command. It only turns options into the pipelines' parameters."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from evensplit.cli.session import run_pipeline

_PARAMETER_OF = {
    "source": "input",
    "out": "output",
    "key": "columns.key",
    "labels": "columns.labels",
    "groups": "columns.groups",
    "group_patterns": "columns.group_patterns",
    "features": "columns.features",
    "ignore": "columns.ignore",
    "kinds": "columns.kinds",
    "subset_column": "columns.subset_column",
    "time": "columns.time",
    "cuts": "columns.cuts",
    "place": "columns.place",
    "block": "columns.block",
    "gap": "columns.gap",
    "near_copies": "columns.near_copies",
    "similarity": "columns.similarity",
    "embeddings": "columns.embeddings",
    "embedding_similarity": "columns.embedding_similarity",
    "fixed": "split.fixed",
    "images": "columns.images",
    "fractions": "split.fractions",
    "train_fraction": "split.train_fraction",
    "method": "split.method",
    "effort": "split.effort",
    "fail_on": "audit.fail_on",
    "scheduler": "workers.scheduler",
}
_COLUMN_OPTIONS = [option for option, name in _PARAMETER_OF.items() if name.startswith("columns.")]


def _pairs(context: Any, option: Any, values: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [value.rpartition("=") for value in values]
    if not all(name for name, _, _ in pairs):
        raise click.BadParameter(f"write it as {option.metavar}.")
    return {name: value for name, _, value in pairs} or None


def _patterns(context: Any, option: Any, values: tuple[str, ...]) -> dict[str, str] | None:
    """A pattern may hold an equals sign itself, so the first one ends the column's name."""
    _pairs(context, option, values)
    return dict(value.split("=", 1) for value in values) or None


def _settings(context: Any, option: Any, values: tuple[str, ...]) -> tuple[str, ...]:
    _pairs(context, option, values)
    return values


def _listed(context: Any, option: Any, value: str | None) -> list[str] | None:
    return None if value is None else [part.strip() for part in value.split(",") if part.strip()]


_SHARED_OPTIONS = [
    click.option("--out", required=True, metavar="DIR", help="The output folder, or an s3:// URL."),
    click.option("--key", metavar="COL", help="The column that names each row."),
    click.option(
        "--labels",
        metavar="COLS",
        help="What to stratify on. Default: label, target, tags or flags.",
    ),
    click.option(
        "--groups",
        metavar="COLS",
        help="Rows that share a value here stay together; a+b share their values. "
        "Default: id columns that repeat. '' for none.",
    ),
    click.option(
        "--group-pattern",
        "group_patterns",
        metavar="COL=REGEX",
        multiple=True,
        callback=_patterns,
        help="Rows stay together if the pattern's first capture is the same.",
    ),
    click.option(
        "--features",
        metavar="COLS",
        help="What else to balance. Default: all but ids and free text. '' for none.",
    ),
    click.option("--ignore", metavar="COLS", help="Columns to carry along and not look at."),
    click.option(
        "--kind",
        "kinds",
        metavar="COL=KIND",
        multiple=True,
        callback=_pairs,
        help="Read a column as flag, soft, count, number, date, category or tags.",
    ),
    click.option(
        "--subset-column",
        metavar="COL",
        help="The column that names a row's subset: the split to audit, or rows to pin.",
    ),
    click.option("--time", metavar="COL", help="Dates or numbers: the subsets follow each other."),
    click.option("--cuts", metavar="TIMES", help="With --time: where each later subset begins."),
    click.option("--place", metavar="LAT,LON", help="Coordinates: whole blocks go to one subset."),
    click.option("--block", metavar="LENGTH", help="With --place: a block's side, as in 5km."),
    click.option(
        "--gap", metavar="LENGTH", help="Set aside the rows this near a hold-out, as in 7d or 1km."
    ),
    click.option(
        "--near-copies",
        metavar="RULE",
        help="auto links nearly equal texts and images; together at any cost; apart never.",
    ),
    click.option(
        "--similarity", type=float, metavar="X", help="How alike near-copy texts are. Default: 0.7."
    ),
    click.option("--embeddings", metavar="COL", help="Rows with close vectors here stay together."),
    click.option(
        "--embedding-similarity", type=float, metavar="X", help="Their cosine. Default: 0.95."
    ),
    click.option(
        "--images",
        metavar="COL",
        help="Image paths, URLs or bytes, whose copies stay together. Default: those at hand.",
    ),
    click.option("--partitions", metavar="NAMES", help="Take only these files of INPUT."),
    click.option("--seed", type=int, metavar="N", help="Another seed gives another draw."),
    click.option(
        "--fail-on",
        metavar="CHECKS",
        callback=_listed,
        help="The checks that fail the gate. '' for none.",
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Work on this Dask scheduler, or on 'local'."
    ),
    click.option(
        "--set",
        "settings",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_settings,
        help="Set any parameter, as in load_args.encoding=cp1252.",
    ),
    click.option(
        "--conf",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="A folder of parameters.yml, catalog.yml or credentials.yml to lay over the defaults.",
    ),
    click.option("--verbose", "-v", is_flag=True, help="Log each step as it ends."),
]
_EPILOG = """COLS is a comma-separated list of names or glob patterns.
Exit status: 0 done, 1 the gate failed, 2 bad input."""


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED_OPTIONS):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="evensplit")
def main() -> None:
    """Split a data set into train, dev and val so that each looks like the whole.

    \b
    evensplit run --out demo                                     the example
    evensplit run images.csv --key id --labels tags --out split  your own file
    evensplit audit train=a.csv val=b.csv --key id --out check   anyone's split
    """


@main.command(epilog=_EPILOG)
@click.argument("source", metavar="[INPUT]", required=False)
@_with_shared_options
@click.option(
    "--fractions",
    metavar="LIST",
    help="As 0.8,0.1,0.1 (the default), train=0.9,test=0.1 or, in rows, train=rest,dev=2000.",
)
@click.option(
    "--fixed",
    metavar="NAME=FILE",
    multiple=True,
    callback=_patterns,
    help="A subset that is given, such as test=test.csv. Rows linked to it are set aside.",
)
@click.option("--train-fraction", type=float, metavar="F", help="dev and val share the rest.")
@click.option("--method", metavar="NAME", help="balanced (the default), random or iterative.")
@click.option("--effort", type=float, metavar="X", help="Search X times as long for a hard split.")
@click.option("--fresh", is_flag=True, help="Start over, though published rows may then move.")
@click.option("--keep-rows", is_flag=True, help="Apply changed settings to new rows only.")
@click.option(
    "--set-aside-bridges",
    is_flag=True,
    help="Leave out new rows that link groups in different subsets.",
)
@click.option("--allow-removals", is_flag=True, help="Go on though most published rows are gone.")
@click.option(
    "--trust-new-rows", is_flag=True, help="With no key: no new row is an edit of a deleted one."
)
@click.option("--keep-runs", type=int, metavar="N", help="Delete all but the newest N runs.")
def run(seed: int | None, **options: Any) -> None:
    """Split INPUT, audit the split, and publish it in DIR.

    INPUT is a CSV, TSV, Parquet, JSON Lines, xlsx or COCO file, a folder of them, or a folder of
    images (class folders, YOLO or Pascal VOC). Without it the example runs. Run it again as the
    data grows: rows that were published never move.
    """
    _run("__default__", options, {"split.seed": seed})


@main.command(epilog=_EPILOG)
@click.argument("sources", metavar="[NAME=FILE NAME=FILE ... | INPUT]", nargs=-1)
@_with_shared_options
def audit(sources: tuple[str, ...], seed: int | None, **options: Any) -> None:
    """Check a split for leaks, lost labels and shifts, and write a report in DIR.

    Give a file or folder per subset, one INPUT and --subset-column, or a folder of images that
    has train and val in it. An output folder is checked by its published run, and so is DIR if
    nothing is given.
    """
    pairs = [source.partition("=") for source in sources]
    files = {name: path for name, _, path in pairs if name and path}
    if options["subset_column"] and len(sources) == 1:
        options["source"], files = sources[0], {}
    elif not sources and any(options[name] is not None for name in _COLUMN_OPTIONS):
        raise click.UsageError(
            "The published split is checked by the columns that made it. To choose others, "
            "name its folders, as in train=DIR/current/train val=DIR/current/val."
        )
    elif len(sources) == 1 and (not files or Path(sources[0]).is_dir()):
        files = {"all": sources[0]}
    elif len(files) != len(sources) or len(sources) == 1:
        raise click.UsageError(
            "Name two or more different subsets, as in train=a.csv val=b.csv, "
            "or give one INPUT and --subset-column."
        )
    _run("audit", options, {"audit.seed": seed, "subset_files": files or None})


@main.command("compile")
def compile_kernels() -> None:
    """Compile every kernel now, so that no later run has to. For building an image.

    Set NUMBA_CACHE_DIR to the same folder here and in the runs.
    """
    from evensplit.cli.rehearsal import rehearse

    rehearse()
    click.echo("Every kernel is compiled.")


def _run(pipeline: str, options: dict[str, Any], more: dict[str, Any]) -> None:
    settings, conf, verbose = (options.pop(name) for name in ("settings", "conf", "verbose"))
    named = {_PARAMETER_OF.get(name, name): value for name, value in options.items()} | more
    given = {
        name: value for name, value in named.items() if value is not None and value is not False
    }
    if given.keys() & {"split.fractions", "split.train_fraction"}:
        # Either of them replaces whichever a configuration file gave.
        given = {"split.fractions": None, "split.train_fraction": None} | given
    run_pipeline(pipeline, given, settings, conf, verbose)
