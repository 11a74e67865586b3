"""A real Kedro-Viz server on loopback, and a checkout for it to show."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from unittest import mock

from tests.pipelines.support import PROJECT

# `kedro viz run`, less its question to the package index.
SERVE = """
import os, sys, kedro_viz, kedro_viz.integrations.pypi as index, packaging.version
index.get_latest_version = lambda: packaging.version.parse(kedro_viz.__version__)
from kedro.framework.cli.hooks import get_cli_hook_manager
arguments = ['viz', 'run', *sys.argv[2:]]
get_cli_hook_manager().hook.before_command_run(project_metadata=None, command_args=arguments)
from kedro_viz.server import run_server
run_server(
    port=int(sys.argv[1]),
    project_path=os.getcwd(),
    include_hooks="hooks" in sys.argv,
    is_lite="--lite" in sys.argv,
    pipeline_name=sys.argv[-1] if "--pipeline" in sys.argv else None,
)
"""


def make_checkout(folder):
    shutil.copytree(PROJECT / "conf/base", folder / "conf/base")
    for name in ("pyproject.toml", "conf/logging.yml"):
        shutil.copy(PROJECT / name, folder / name)
    for name in ("src", "conf/local"):
        (folder / name).mkdir()
    return folder


class Viz:
    def __init__(self, url):
        self.url = url

    def text(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}/{path}") as response:
            return response.read().decode()

    def api(self, path):
        return json.loads(self.text(f"api/{path}"))

    def nodes(self, pipeline="__default__"):
        return {node["name"]: node for node in self.api(f"pipelines/{pipeline}")["nodes"]}

    def details(self, pipeline="__default__"):
        nodes = [it for it in self.nodes(pipeline).items() if it[1]["type"] != "modularPipeline"]
        return {name: self.api(f"nodes/{node['id']}") for name, node in nodes}


@contextmanager
def serving(checkout, *flags, environment=None):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-c", SERVE, str(port), *flags]
    server = subprocess.Popen(command, cwd=checkout, env=environment)
    viz = Viz(f"http://127.0.0.1:{port}")
    try:
        while server.poll() is None:
            with suppress(OSError):
                viz.api("main")
                break
            time.sleep(0.1)
        yield viz
    finally:
        server.kill()
        server.wait()


def open_viz(browser, viz):
    """A page whose requests to other hosts are refused, and the list of those."""
    page, refused = browser.new_page(viewport={"width": 1500, "height": 900}), []

    def refuse(route):
        refused.append(route.request.url)
        route.abort()

    page.add_init_script("""localStorage.KedroViz = '{"showFeatureHints": false}'""")
    page.route(lambda url: not url.startswith(viz.url), refuse)
    return page, refused


def loaded_by_viz(project, **options):
    """The catalog as Kedro-Viz takes it, without the cost of a server."""
    from kedro_viz.integrations.kedro.data_loader import load_data

    with mock.patch.dict(os.environ, EVENSPLIT_VIEW="1"):
        return load_data(project, package_name="evensplit", **options)[0]
