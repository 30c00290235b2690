"""Runs the built server, and opens its pages in Debian's Chromium."""

import json
import re
import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

BINARY = Path(__file__).parents[2] / "target/debug/everzone"
TOKEN = "the-tests-admin-token"
# Only a failing test waits this long.
PATIENCE_S = 30
SMALL_WORLD = """
world = { size = 128, static_entities = 200 }
game = { terrain = "flat" }
"""
DESKTOP = {"width": 1280, "height": 800}

expect.set_options(timeout=PATIENCE_S * 1000)


def wait_for(what, find):
    """Gives the first thing that `find` returns which is true."""
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


class Server:
    """`everzone up` in a folder of its own."""

    token = TOKEN

    def __init__(self, folder, config, arguments):
        # Bound but not listening, it keeps the port ours while the server is down.
        self.port = socket.socket()
        self.port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.port.bind(("127.0.0.1", 0))
        self.address = "%s:%d" % self.port.getsockname()
        self.url = f"http://{self.address}"
        self.folder, self.log = folder, folder / "log"
        self.command = [BINARY, "up", "--listen", self.address, *arguments]
        self.environment = {"EVERZONE_ADMIN_TOKEN": TOKEN}
        (folder / "cluster.toml").write_text(config)

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )
        wait_for("the server to be ready", self.is_ready)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def is_ready(self):
        assert self.process.poll() is None, "the server has exited"
        try:
            return self.fetch("GET", "/readyz")
        except OSError:
            return False

    def fetch(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        request = urllib.request.Request(self.url + path, body, headers, method=method)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=PATIENCE_S) as response:
            return response.read()

    def api(self, route, body=None):
        """Calls a route such as "GET /api/zones", which must succeed. A body is bytes or JSON."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            return json.loads(self.fetch(*route.split(" "), data))
        except urllib.error.HTTPError as error:
            pytest.fail(f"{route}: {error.read().decode()}")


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
