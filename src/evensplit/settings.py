"""Kedro's settings for this project."""

import os

from evensplit.hooks import RunHooks
from evensplit.project.config import ConfigLoader
from evensplit.project.context import PublishedContext
from evensplit.project.paths import CONF, IS_BUNDLED

os.environ["KEDRO_DISABLE_TELEMETRY"] = "1"

HOOKS = (RunHooks(),)
# Kedro-Viz's hooks would write files of their own beside wherever a run was started.
# project/viewer/viz_files.py writes those files as Kedro-Viz starts.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry", "kedro-viz")

CONF_SOURCE = str(CONF) if IS_BUNDLED else "conf"
CONFIG_LOADER_CLASS = ConfigLoader
CONFIG_LOADER_ARGS = {"default_run_env": "base" if IS_BUNDLED else "local"}
CONTEXT_CLASS = PublishedContext
