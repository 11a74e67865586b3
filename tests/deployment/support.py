"""A clone of the work tree, and a user who has set nothing up."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.pipelines.support import PROJECT


def call(*command, status=0, **options):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def clone_work_tree(target):
    """A repository whose one commit holds the work tree, with its uncommitted changes."""
    names = call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=PROJECT).split("\0")
    for name in names:
        if (PROJECT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, target / name)
    call("git", "init", cwd=target)
    commit_all(target)
    return target


def commit_all(repository):
    settings = ("-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    call("git", "add", "--all", "--force", cwd=repository)
    call("git", *settings, "commit", "--message", "Test", cwd=repository)


class User:
    """Has an empty home folder, no network, and none of our variables: no telemetry opt-out."""

    def __init__(self, folder, **variables):
        self.home, self.work, self.log = folder / "home", folder / "work", folder / "network.log"
        self.home.mkdir()
        self.work.mkdir()
        self.log.touch()
        self.environment = variables | {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "PYTHONPATH": str(Path(__file__).parent / "offline"),
            "NETWORK_LOG": str(self.log),
        }

    def call(self, *command, status=0):
        return call(*command, status=status, cwd=self.work, env=self.environment)

    def network_attempts(self):
        return self.log.read_text().splitlines()
