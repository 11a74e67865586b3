"""The manual's examples run, its links lead somewhere, and its reference matches the code."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from evensplit.cli.main import main
from evensplit.options.parameters import Parameters
from evensplit.options.validated import Options
from tests.pipelines.support import PROJECT, evensplit

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
GUIDES = sorted((PROJECT / "docs/guides").glob("*.md"))
REFERENCE = PROJECT / "docs/parameters.md"


def blocks(page, language):
    """Those that start with a file's name belong to a project that another test builds."""
    found = re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    return [block for block in found if not re.match(r"# \S+/\S+\n", block)]


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    tags = [" ".join(rng.choice(["cat", "dog", "sofa", "tree"], 2, False)) for _ in range(300)]
    images = pd.DataFrame({"id": range(300), "tags": tags, "scene": rng.integers(0, 150, 300)})
    images.to_csv(tmp_path / "images.csv", index=False)
    sales = {"day": pd.date_range("2024-01-01", periods=300), "sold": rng.gamma(2, 50, 300)}
    pd.DataFrame(sales).to_csv(tmp_path / "sales.csv", index=False)
    for number, pixels in enumerate(rng.integers(0, 256, (20, 32, 32), np.uint8)):
        folder = tmp_path / "photos" / ["cat", "dog"][number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    monkeypatch.chdir(tmp_path)


@pages_with("python")
def test_python_examples_run(page, users_folder):
    exec("\n".join(blocks(page, "python")), {})


@pages_with("sh")
def test_commands_run(page, users_folder):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program.endswith("evensplit")
        evensplit(*arguments)


def test_the_sample_parameters_are_valid():
    (sample,) = blocks(REFERENCE, "yaml")
    assert Parameters.of(**yaml.safe_load(sample)).split.shares == (0.7, 0.15, 0.15)


@pytest.mark.parametrize(
    "page", [*PAGES, *GUIDES, PROJECT / "CHANGELOG.md"], ids=lambda it: str(it.relative_to(PROJECT))
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/[^)#]*)\)", PAGES[0].read_text())
    assert {PROJECT / it for it in listed} == {*PAGES[1:], *GUIDES}


def test_the_reference_has_every_parameter_option_and_default():
    defaults = {}
    for name, value in Parameters.of(input="any", output="data/split"):
        is_section = isinstance(value, Options) and name != "load_args"
        defaults |= {f"{name}.{key}": it for key, it in value} if is_section else {name: value}
    options = {
        name for command in main.commands.values() for it in command.params for name in it.opts
    }
    documented = set()
    reference = REFERENCE.read_text().partition("## Reference")[2]
    for names, option, default in re.findall(r"^\| (`.*?) \|(.*?)\|(.*?)\|", reference, re.M):
        assert set(re.findall("`(.*?)`", option)) <= options
        for name in re.findall("`(.*?)`", names):
            documented.add(name)
            if stated := [yaml.safe_load(it) for it in re.findall("`(.*?)`", default)]:
                assert defaults[name] in (stated[0], tuple(stated)), name
    assert documented == defaults.keys()
