"""Open a report in headless Chromium, and fail on any request or console error."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

LAPTOP = {"viewport": {"width": 1366, "height": 680}}
PHONE = {"viewport": {"width": 360, "height": 667}, "is_mobile": True, "has_touch": True}


@contextmanager
def chromium():
    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=[*quiet, "--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        yield browser
        browser.close()


@contextmanager
def visit(browser, path, screen=LAPTOP):
    page, requests, errors = browser.new_page(offline=True, **screen), [], []
    page.set_default_timeout(20_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto(path.as_uri())
    page.wait_for_selector("#map[data-showing], #explorer:not(.mapped)")
    yield page
    page.close()
    assert not [url for url in requests if not url.startswith(("data:", "blob:", path.as_uri()))]
    assert not errors


@contextmanager
def open_report(path):
    with chromium() as browser, visit(browser, path) as page:
        yield page


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def showing(page, what):
    expect(page.locator("#map")).to_have_attribute("data-showing", what)


def find(page, text):
    page.fill("#search", text)
    page.keyboard.press("Enter")
