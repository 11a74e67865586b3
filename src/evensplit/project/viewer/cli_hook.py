"""A plugin of Kedro's command line, which tells the project that Kedro-Viz is starting."""

import os

from kedro.framework.cli.hooks import cli_hook_impl

from evensplit.project.viewer import VIEW_SETTING


class VizHook:
    @cli_hook_impl
    def before_command_run(self, command_args: list[str]) -> None:
        if command_args[:1] == ["viz"]:
            os.environ[VIEW_SETTING] = "1"


viz_hook = VizHook()
