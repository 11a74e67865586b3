"""Overlapping commits on object stores, in every order of their requests."""

import uuid
from itertools import count

import pytest
from kedro.io.core import get_protocol_and_path

from evensplit.errors import TransientError
from evensplit.history.store.output_folder import OutputFolder
from evensplit.project.config import ConfigLoader
from evensplit.project.paths import CONF


class Killed(BaseException):
    pass


@pytest.fixture(params=["memory", "s3"])
def new_output(request):
    url, options = "memory:/", {}
    if request.param == "s3":
        url, options, _ = request.getfixturevalue("s3")
    return lambda: OutputFolder(f"{url}/{uuid.uuid4().hex}", options)


def commit_interrupted(output, replacing, step, interruption):
    """Commit "slow", with `interruption` before its nth request. None if it made fewer."""
    requests = count()

    def interrupted(request):
        def call(*arguments, **options):
            if next(requests) == step:
                interruption()
            return request(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("cat_file", "pipe_file"):
            patch.setattr(output.fs, name, interrupted(getattr(output.fs, name)))
        try:
            output.commit("slow", replacing)
        except (TransientError, Killed):
            return False
    return True if next(requests) > step else None


def in_current(output):
    return output.fs.cat_file(output.path("CURRENT")).decode().strip()


@pytest.mark.parametrize("first", [None, "first"])
@pytest.mark.first_case_is_enough
def test_a_rival_at_any_moment_either_wins_or_builds_on_the_commit(new_output, first):
    outcomes = set()
    for step in count():
        output, bases = new_output(), []
        if first:  # As release 0.1.0 left it.
            output.fs.pipe_file(output.path("CURRENT"), b"first\n")

        def rival(output=output, bases=bases):
            bases.append(output.current_id())
            output.commit("rival", bases[0])

        succeeded = commit_interrupted(output, first, step, rival)
        if succeeded is None:
            break
        assert bases == ["slow" if succeeded else first]
        assert in_current(output) == "rival"
        outcomes.add(succeeded)
    assert outcomes == {True, False}


@pytest.mark.thorough
def test_a_kill_at_any_moment_blocks_no_later_run(new_output):
    def kill():
        raise Killed

    survivors = set()
    for step in count():
        output = new_output()
        output.commit("first", None)
        if commit_interrupted(output, "first", step, kill) is None:
            break
        output.prepare()
        survivors.add(survivor := in_current(output))
        output.commit("next", survivor)
        assert in_current(output) == "next"
    assert survivors == {"first", "slow"}


@pytest.mark.parametrize("protocol", ["s3", "gs", "az", "abfs"])
def test_kedros_own_datasets_write_to_the_outputs_bucket(protocol):
    given = {"output": f"{protocol}://bucket/split"}
    catalog = ConfigLoader(str(CONF), default_run_env="base", runtime_params=given)["catalog"]

    assert get_protocol_and_path(catalog["report"]["filepath"])[1].startswith("bucket/split/")
