import shutil

import pytest

from tests.change.conftest import first, first_by_default, lab, site  # noqa: F401
from tests.support.lab import ENGINEER, QA
from tests.web.support import Reader
from validation.web import forms, page_support
from validation.web.sources import WorkspaceSource


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(page_support, "PATIENCE_S", 600)


@pytest.fixture
def reader(site, monkeypatch):  # noqa: F811
    """The page over a released workspace, without a socket."""
    monkeypatch.setattr(forms, "WRONG_S", 0)
    for name in (ENGINEER, QA):
        site.credentials(name)
    return Reader(WorkspaceSource(site.root))


@pytest.fixture
def held(site, tmp_path, monkeypatch):  # noqa: F811
    """The workspace, after a run whose observations are held outside Git."""
    monkeypatch.setenv("MISHAP", "assert False, 'a patient'")
    site.edit("system.yaml", "risk: low\n", f"risk: low\nprivacy: {{store: {tmp_path / 'store'}}}\n")
    site.run("OQ-001")
    return site


@pytest.fixture(scope="module")
def chromium():
    """It runs an event loop in this thread, which must not outlast its tests."""
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def tab(chromium):
    """It fails the test if the browser blocks anything, or asks for anything from elsewhere."""
    context, faults = chromium.new_context(), []
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    local = ("http://127.0.0.1:", "data:", "file:")
    page.on("request", lambda asked: asked.url.startswith(local) or faults.append(asked.url))
    yield page
    context.close()
    assert faults == []
