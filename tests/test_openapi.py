"""Holds every operation against the OpenAPI document: one real call, and Schemathesis's own.

`API_EXAMPLES=100 pytest tests/test_openapi.py` is the long run. It adds every boundary value.
"""

import os
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks
from server import PATIENCE_S, SMALL_WORLD, TOKEN, Server, wait_for
from things import Things

EXAMPLES = int(os.environ.get("API_EXAMPLES", 0))
CONFIG = {
    "suppress-health-check": ["all"],
    "generation": {"max-examples": EXAMPLES or 5, "deterministic": True, "mode": "all"},
    "phases": {"coverage": {"enabled": EXAMPLES > 0}},
    # A busy zone's answer. A zone that has panicked is caught by its log.
    "checks": {"not_a_server_error": {"expected-statuses": ["1xx", "2xx", "3xx", "4xx", 503]}},
}
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
CRASH = "POST /api/zones/{id}/crash"


class Caller:
    def __init__(self, server):
        self.server, self.things = server, Things(server)
        self.operation, self.named, self.calls = None, {}, 0

    def turn_to(self, operation):
        """Makes what its path names, unless it is the operation that was last called."""
        if self.operation != operation.label:
            self.things.remove()
            self.named = self.things.path_parameters(operation.path)
            self.operation = operation.label

    def call(self, case, more_checks=()):
        self.calls += 1
        headers = {"Authorization": f"Bearer {TOKEN}"}
        response = case.call_and_validate(
            self.server.url, headers=headers, checks=[*CHECKS, *more_checks], timeout=PATIENCE_S
        )
        if case.operation.label == "POST /api/backups" and response.status_code == 200:
            self.things.backups.append(response.json()["id"])
        return response


@contextmanager
def running():
    with TemporaryDirectory() as folder:
        server = Server(Path(folder), SMALL_WORLD + "zones = { logout_grace_s = 3600 }", ())
        try:
            server.start()
            yield server
        finally:
            server.kill()
            server.port.close()


# Each operation is a test, so the document is needed before there is any fixture.
with running() as first:
    DOCUMENT = schemathesis.openapi.from_dict(
        first.api("GET /openapi.json"), config=schemathesis.Config.from_dict(CONFIG)
    )
# The cluster's tests open the WebSocket.
OPERATIONS = [it.ok() for it in DOCUMENT.get_all_operations() if it.ok().path != "/play"]


@pytest.fixture(scope="module")
def caller():
    with running() as server:
        yield (caller := Caller(server))
        print(f"\n{caller.calls} calls")
        assert [it for it in server.log.read_text().splitlines() if "panicked" in it] == []


@DOCUMENT.parametrize()
def test_generated_calls_get_described_answers(case, caller):
    caller.turn_to(case.operation)
    if case.operation.label == CRASH and str(case.path_parameters["id"]).strip("+") in set("0123"):
        # Crashes in a row end the process, as they are meant to.
        return
    caller.call(case, [checks.negative_data_rejection])
    # A made-up path names nothing, so the rest of the call would go unread.
    if caller.named and "crash" not in case.path:
        case.path_parameters = caller.named
        caller.call(case)


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda it: it.label)
def test_a_real_call_succeeds_as_described(operation, caller):
    caller.operation = None
    caller.turn_to(operation)
    case = operation.Case(path_parameters=caller.named, **caller.things.arguments(operation.label))
    # 202 is "ask again".
    [response] = wait_for("an answer", lambda: (it := caller.call(case)).status_code != 202 and [it])
    assert response.status_code == 200, response.text
    if operation.label == CRASH:
        zone = lambda: caller.server.api("GET /api/zones")["zones"][0]
        wait_for("the zone", lambda: (it := zone())["restarts"] and it["state"] == "running")
