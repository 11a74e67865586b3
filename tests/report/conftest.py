import shutil
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import Page, sync_playwright

import evensplit
from evensplit.history.store.manifest import Changes, Manifest, Settings, Sources
from evensplit.model.compact import ColumnRole, Schema
from evensplit.report.content import Content
from evensplit.report.page import render_page

QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
COLUMNS = {
    "key": "id",
    "labels": ["cat", "dog", "owl"],
    "features": ["width", "camera"],
    "groups": [],
}


@pytest.fixture(scope="session")
def photos():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"photo-{row}" for row in range(1000)],
            "cat": (np.arange(1000) % 2 == 0).astype(int),
            "dog": (np.arange(1000) % 5 == 0).astype(int),
            "owl": (np.arange(1000) < 50).astype(int),
            "clip": [f"clip-{row // 4}" for row in range(1000)],
            "width": rng.normal(size=1000),
            "camera": rng.choice(["north", "south", "east"], 1000),
        }
    )


@pytest.fixture(scope="session")
def roles():
    columns = [
        ColumnRole("id", "key", "text"),
        ColumnRole("clip", "carried", "unused"),
        ColumnRole("width", "feature", "number"),
        ColumnRole("tags", "label", "tags", "|"),
    ]
    return Schema(columns, identical_rows_together=False)


@pytest.fixture(scope="session")
def first_run(photos, roles):
    assignment = evensplit.split(photos, (0.8, 0.1, 0.1), **COLUMNS).assignment
    audit = evensplit.audit(photos, assignment, **COLUMNS)
    manifest = Manifest(
        package_version="1.2.3",
        run_id="first",
        previous_run_id=None,
        created=datetime(2030, 1, 2, tzinfo=UTC),
        parameters={},
        settings=Settings(fractions={"train": 0.8}, seed=0, key="id", groups=[]),
        roles=roles,
        sources=Sources(partitions=[], reading={}),
        partition_rows={"photos.csv": 1000},
        subset_rows={"train": 800, "dev": 100, "val": 100},
        ledger_rows=1000,
        changes=Changes(added=1000),
        gaps=[],
    )
    sweep = evensplit.sweep(
        photos, labels=COLUMNS["labels"], features=COLUMNS["features"], groups=[]
    )
    parameters = {"split": {"seed": 7}, "partitions": None}
    return Content(audit, roles, parameters, sweep, manifest, drift=audit.variables.head(0))


@pytest.fixture(scope="session")
def rerun(first_run):
    """Makes the content of a second run, from the fields of its `Changes`."""

    def make(gaps=(), **changes):
        changed = {"previous_run_id": "before", "changes": Changes(**changes), "gaps": list(gaps)}
        return replace(first_run, manifest=first_run.manifest.model_copy(update=changed))

    return make


@pytest.fixture(scope="session")
def failed_audit(photos, roles):
    """The held-out photos are wider, and one clip lies on both sides."""
    subsets = np.where(np.arange(1000) < 802, "train", "val")
    widened = photos.assign(width=photos["width"] + 3 * (subsets == "val"))
    return Content(evensplit.audit(widened, subsets, **COLUMNS | {"groups": "clip"}), roles, {})


@pytest.fixture(scope="session")
def many_labels(roles):
    """`tag-N` has N % 40 + 1 rows, dealt to the subsets in turn. `tag-359` is all in train."""
    tags = np.repeat(np.arange(374), np.arange(374) % 40 + 1)
    subsets = np.where(tags == 359, "train", np.resize(["train", "train", "val"], len(tags)))
    table = pd.DataFrame({"tags": [[f"tag-{tag}"] for tag in tags]})
    return Content(evensplit.audit(table, subsets, labels="tags"), roles, {})


@dataclass
class Opened:
    page: Page
    complaints: list[str] = field(default_factory=list)
    """Console errors and warnings, exceptions and outside requests."""

    def part(self, name):
        return self.page.locator(f'[data-test="{name}"]')

    def rows(self, name):
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
        return self.part(name).locator("tbody tr").evaluate_all(cells)

    def headings(self, name):
        return self.part(name).locator("th").all_text_contents()

    def search(self, name, text):
        self.part(name).get_by_role("searchbox").fill(text)
        return self.rows(name)

    def traces(self, name):
        return self.part(name).first.evaluate("chart => chart.data")

    def drawn_text(self, name, selector):
        texts = self.part(name).locator(selector).all_text_contents()
        return [text.replace("\u200b", "") for text in texts]

    def unfold(self):
        self.page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        self.page.locator(".chart:not(.js-plotly-plot)").first.wait_for(state="detached")


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a content's page, or a run's, and fails the test if the browser complained."""
    reports = []

    def open_page(content, width=1100):
        path = content if isinstance(content, Path) else tmp_path / "report.html"
        if path is not content:
            path.write_text(render_page(content), encoding="utf-8")
        report = Opened(browser.new_page(viewport={"width": width, "height": 800}))
        reports.append(report)
        report.page.set_default_timeout(120_000)  # Drawing is slow on a busy machine.
        _watch(report, path.as_uri())
        report.page.goto(path.as_uri())
        report.page.locator('[aria-busy="true"]').first.wait_for(state="detached")
        return report

    yield open_page
    for report in reports:
        report.page.close()
        assert report.complaints == []


def _watch(report, own_url):
    def block(route):
        report.complaints.append(f"request: {route.request.url}")
        route.abort()

    def listen(message):
        if message.type in ("error", "warning"):
            report.complaints.append(f"console: {message.text}")

    report.page.route(lambda url: url != own_url, block)
    report.page.on("console", listen)
    report.page.on("pageerror", lambda error: report.complaints.append(f"exception: {error}"))
