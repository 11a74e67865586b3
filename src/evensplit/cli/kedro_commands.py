"""`kedro run` with short errors, and `kedro package` without the local configuration."""

import copy
import sys
from typing import Any

import click
from kedro.framework.cli import project
from kedro.framework.cli.utils import call

from evensplit.cli.exits import short_errors
from evensplit.cli.process import prepare_process
from evensplit.options.kedro_words import as_launched, for_kedro

cli = click.Group("evensplit")


def _run(**options: Any) -> None:
    def reword(text: str) -> str:
        return as_launched(for_kedro(text, ""), {"runtime_params": options["params"]})

    prepare_process()
    with short_errors(reword):
        click.get_current_context().invoke(project.run, **options)


run = copy.copy(project.run)
run.callback = _run
cli.add_command(run)


@cli.command()
@click.pass_obj
def package(metadata: Any) -> None:
    """Build the wheel. It holds conf/base, so no archive of the configuration is made."""
    call([sys.executable, "-m", "build", "--wheel", "--outdir", "dist"], cwd=metadata.project_path)
