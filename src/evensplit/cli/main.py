"""The `evensplit` command. It only turns options into the pipelines' parameters."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from evensplit.cli.session import run_pipeline
from evensplit.options.parameters import command_flags


def _pairs(context: Any, option: Any, values: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [value.rpartition("=") for value in values]
    if not all(name for name, _, _ in pairs):
        raise click.BadParameter(f"write it as {option.metavar}.")
    return {name: value for name, _, value in pairs} or None


def _patterns(context: Any, option: Any, values: tuple[str, ...]) -> dict[str, str] | None:
    """Parse COLUMN=PATTERN options into a dict, cutting each at its first equals sign."""
    _pairs(context, option, values)
    return dict(value.split("=", 1) for value in values) or None


def _settings(context: Any, option: Any, values: tuple[str, ...]) -> tuple[str, ...]:
    _pairs(context, option, values)
    return values


def _listed(context: Any, option: Any, value: str | None) -> list[str] | None:
    return None if value is None else [part.strip() for part in value.split(",") if part.strip()]


_READERS: dict[str, dict[str, Any]] = {
    "text": {},
    "int": {"type": int},
    "float": {"type": float},
    "list": {"callback": _listed},
    "pairs": {"multiple": True, "callback": _pairs},
    "pairs with = in the value": {"multiple": True, "callback": _patterns},
}
_OUT = click.option(
    "--out", "output", required=True, metavar="DIR", help="The output folder, or an s3:// URL."
)
_SHARED_OPTIONS = [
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
Exit status: 0 done, 1 a check failed, 2 bad input."""


def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate a click command with its own options, looked up by its name, and the shared ones.

    The option for a parameter such as `split.seed` reaches the command as the keyword
    `split__seed`.
    """
    declared = [
        click.option(
            str(flag.name),
            name.replace(".", "__"),
            help=flag.help,
            **{"metavar": flag.metavar} | _READERS[flag.reads]
            if flag.metavar
            else {"is_flag": True},
        )
        for name, flag in command_flags(command.__name__).items()
    ]
    for option in reversed([_OUT, *declared, *_SHARED_OPTIONS]):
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
@click.argument("input", metavar="[INPUT]", required=False)
@_with_options
def run(**options: Any) -> None:
    """Split INPUT, audit the split, and publish it in DIR.

    INPUT is a CSV, TSV, Parquet, JSON Lines, xlsx or COCO file, a folder of them, or a folder of
    images (class folders, YOLO or Pascal VOC). Without it the example runs. Run it again as the
    data grows: rows that were published never move.
    """
    _run("__default__", options)


@main.command(epilog=_EPILOG)
@click.argument("sources", metavar="[NAME=FILE NAME=FILE ... | INPUT]", nargs=-1)
@_with_options
def audit(sources: tuple[str, ...], **options: Any) -> None:
    """Check a split for leaks, lost labels and shifts, and write a report in DIR.

    Give a file or folder per subset, one INPUT and --subset-column, or a folder of images that
    has train and val in it. An output folder is checked by its published run, and so is DIR if
    nothing is given.
    """
    pairs = [source.partition("=") for source in sources]
    files = {name: path for name, _, path in pairs if name and path}
    if options["columns__subset_column"] and len(sources) == 1:
        options["input"], files = sources[0], {}
    elif not sources and any(
        it is not None for name, it in options.items() if name.startswith("columns__")
    ):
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
    _run("audit", options | {"subset_files": files or None})


@main.command("compile")
def compile_kernels() -> None:
    """Compile every kernel now, so that no later run has to. For building an image.

    Set NUMBA_CACHE_DIR to the same folder here and in the runs.
    """
    from evensplit.cli.rehearsal import rehearse

    rehearse()
    click.echo("Every kernel is compiled.")


def _run(pipeline: str, options: dict[str, Any]) -> None:
    settings, conf, verbose = (options.pop(name) for name in ("settings", "conf", "verbose"))
    named = {name.replace("__", "."): value for name, value in options.items()}
    given = {
        name: value for name, value in named.items() if value is not None and value is not False
    }
    if given.keys() & {"split.fractions", "split.train_fraction"}:
        # Either of them replaces whichever a configuration file gave.
        given = {"split.fractions": None, "split.train_fraction": None} | given
    run_pipeline(pipeline, given, settings, conf, verbose)
