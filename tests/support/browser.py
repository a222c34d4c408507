"""The reporter's pages: through a signed-in client, and in real Chromium."""

import os
import shutil
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.support.runtime import unconnected
from tracejury.service.app import Service

TOKEN = "a-review-token-for-tests"
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def pages(db, **settings):
    """The app, with neither NATS nor MLflow: no page needs them."""
    from tracejury.service.serving import with_probes
    from tracejury_reporter.web.app import pages_app

    runtime = unconnected(db, **{"review_token": TOKEN, **settings})
    return with_probes(Service("reporter", runtime, pages_app(runtime)))


def stranger(db, **settings):
    from fastapi.testclient import TestClient

    return TestClient(pages(db, **settings), headers={"Accept": "text/html"})


def signed_in(db, name="reviewer", **settings):
    client = stranger(db, **settings)
    reply = client.post("/sign-in", data={"token": TOKEN, "name": name}, follow_redirects=False)
    assert reply.status_code == 303
    return client


@pytest.fixture
def client(sqlite):
    return signed_in(sqlite)


@contextmanager
def served(app):
    """Yields the app's address on loopback."""
    import uvicorn

    from tracejury.service.serving import listen

    listener = listen("127.0.0.1", 0)
    server = uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
    )
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while thread.is_alive() and not server.started:
        time.sleep(0.01)
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def chromium():
    """Yields a function that opens a tab with cookies of its own, given Playwright's context options.

    A script error, a blocked inline style or a request to another host fails the test.
    """
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    faults = []

    def outside(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    def open_tab(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
        context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", "localhost"), outside)
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        return tab

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield open_tab
        browser.close()
    assert not faults


@pytest.fixture
def new_tab():
    """Not shared between tests, because Playwright's event loop would be in the way of async ones."""
    with chromium() as open_tab:
        yield open_tab


def sign_in(tab, address, path="/", name="reviewer"):
    tab.goto(f"{address}/sign-in?token={TOKEN}&name={name}&next=/healthz")
    tab.goto(address + path)
    return tab
