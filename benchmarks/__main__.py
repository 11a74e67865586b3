"""Runs the benchmark suites, and with --write puts their results in docs/benchmarks.md."""

import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import click

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
_SECTION = r"(<!-- suite: ({}) -->\n).*?(<!-- end -->)"


def suites_on_page() -> list[str]:
    return [found[2] for found in re.finditer(_SECTION.format(r"\w+"), PAGE.read_text(), re.DOTALL)]


def write_section(suite: str, text: str) -> None:
    page = re.sub(
        _SECTION.format(suite),
        lambda found: f"{found[1]}{text.strip()}\n{found[3]}",
        PAGE.read_text(),
        flags=re.DOTALL,
    )
    PAGE.write_text(page)


@click.command()
@click.argument("suites", nargs=-1)
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Public sets.")
@click.option("--write", is_flag=True, help="Update docs/benchmarks.md.")
def main(suites: tuple[str, ...], data: Path | None, write: bool) -> None:
    """Run SUITES, or all that docs/benchmarks.md shows, each in a process of its own."""
    if len(suites) != 1:
        options = ["--data", str(data)] * bool(data) + ["--write"] * write
        for suite in suites or suites_on_page():
            subprocess.run([sys.executable, "-m", "benchmarks", suite, *options], check=True)
        return
    module = import_module(f"benchmarks.{suites[0]}")
    text = f"{inspect.getdoc(module)}\n\n{module.run(data and data.resolve())}"
    print(text, end="\n\n", flush=True)
    if write:
        write_section(suites[0], text)


main()
