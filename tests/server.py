"""Runs the built server."""

import json
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

BINARY = Path(__file__).parents[1] / "target/debug/everzone"
TOKEN = "the-tests-admin-token"
# Only a failing test waits this long.
PATIENCE_S = 30
SMALL_WORLD = """
world = { size = 128, static_entities = 200 }
game = { terrain = "flat" }
"""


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
