"""Opens the built server's pages in Debian's Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from server import PATIENCE_S, SMALL_WORLD, Server

DESKTOP = {"width": 1280, "height": 800}

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture
def serve(tmp_path_factory):
    """Starts a server with a whole `cluster.toml`, and further arguments for `up`."""
    servers = []

    def start(config=SMALL_WORLD, arguments=()):
        servers.append(Server(tmp_path_factory.mktemp("server"), config, arguments))
        servers[-1].start()
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        server.port.close()
        # Shown if the test fails.
        print(server.log.read_text())


@pytest.fixture
def server(serve):
    """A small flat world."""
    return serve()


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install Debian's chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def expected_errors():
    """Patterns, which a test adds to, of the console errors that it provokes."""
    return []


@pytest.fixture
def new_page(browser, expected_errors, serve):
    """Opens pages that share no storage. They close before the servers do.

    The test fails if one throws, logs an error or breaks its content security policy, which
    Chromium also logs as an error.
    """
    contexts, errors = [], []

    def note(message):
        if message.type == "error":
            errors.append(f"{message.text} at {message.location['url']}")

    def open_page(**options):
        contexts.append(browser.new_context(**{"viewport": DESKTOP, **options}))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(error.stack or error.message))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert [it for it in errors if not any(re.search(known, it) for known in expected_errors)] == []


@pytest.fixture
def page(new_page):
    return new_page()
