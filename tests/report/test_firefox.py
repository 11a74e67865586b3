"""`make firefox-test` runs these. Playwright drives only its own build of Firefox."""

import shutil
from base64 import b64decode
from io import BytesIO

import pytest
from pypdf import PdfReader
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from evensplit.report.page import render_page

pytestmark = pytest.mark.skipif(
    not (shutil.which("firefox") and shutil.which("geckodriver")),
    reason="needs firefox and geckodriver on PATH",
)


@pytest.fixture(scope="module")
def firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    service = webdriver.FirefoxService(shutil.which("geckodriver"))
    with webdriver.Firefox(options, service) as driver:
        yield driver


def show(firefox, content, path):
    path.write_text(render_page(content), encoding="utf-8")
    firefox.get(path.as_uri())
    WebDriverWait(firefox, 60).until_not(lambda _: texts(firefox, '[aria-busy="true"]'))


def part(firefox, name, selector):
    return firefox.find_element(By.CSS_SELECTOR, f'[data-test="{name}"] {selector}')


def texts(firefox, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(it => it.textContent)"
    return firefox.execute_script(script, selector)


def test_labels_are_sorted_searched_and_linked_to(firefox, many_labels, tmp_path):
    show(firefox, many_labels, tmp_path / "report.html")
    labels = '[data-test="labels"] td:first-child'

    part(firefox, "labels", "th button").click()
    assert texts(firefox, labels) == [f"tag-{number}" for number in range(15)]
    part(firefox, "labels", "input").send_keys("TAG-219")
    assert texts(firefox, labels) == ["tag-219"]
    part(firefox, "verdict", 'a[data-choose*="shifted"]').click()
    assert texts(firefox, '[data-test="variables"] td:first-child') == ["tag-359"]


def test_charts_are_drawn_and_printed_whole(firefox, first_run, tmp_path):
    show(firefox, first_run, tmp_path / "report.html")

    assert texts(firefox, '[data-test="label-balance"] .bartext')[:3] == ["400", "160", "40"]
    assert texts(firefox, '[data-test="sweep-bars"] .annotation-text') == ["recommended"]
    pages = PdfReader(BytesIO(b64decode(firefox.print_page()))).pages
    assert "100%" in pages[0].extract_text()
