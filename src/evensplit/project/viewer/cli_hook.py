"""A plugin of Kedro's command line, which tells the project that Kedro-Viz is starting."""

import os
from argparse import ArgumentParser

from kedro.framework.cli.hooks import cli_hook_impl

from evensplit.project.viewer import PIPELINE_SETTING, VIEW_SETTING


class VizHook:
    @cli_hook_impl
    def before_command_run(self, command_args: list[str]) -> None:
        if command_args[:1] == ["viz"]:
            parser = ArgumentParser(add_help=False, allow_abbrev=False)
            parser.add_argument("--pipeline", "-p", nargs="?")
            os.environ[PIPELINE_SETTING] = parser.parse_known_args(command_args)[0].pipeline or ""
            os.environ[VIEW_SETTING] = "1"


viz_hook = VizHook()
