"""The metrics and the example rules, as Prometheus itself reads them."""

import re
import subprocess
import urllib.request
from contextlib import ExitStack

from conftest import ROOT, free_ports, run, start, wait_for

EXAMPLES = ROOT / "deploy/prometheus"


def fetch(url, **headers):
    """None until it answers."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, headers=headers)) as response:
            return response.read()
    except OSError:
        return None


def test_the_alerts_fire_when_they_should():
    run("promtool", "test", "rules", EXAMPLES / "alerts.test.yml")


def test_the_metrics_pass_promtool_and_hold_all_that_the_alerts_and_the_manual_name(tmp_path):
    gateway = f"127.0.0.1:{free_ports(1)[0]}"
    (tmp_path / "cluster.toml").write_text("world = { size = 128, static_entities = 200 }")
    with ExitStack() as stack:
        everzone = [ROOT / "target/debug/everzone", "--data", tmp_path, "--config", tmp_path / "cluster.toml"]
        start(stack, tmp_path / "log", *everzone, "--listen", gateway, "up")
        wait_for("the server", lambda: fetch(f"http://{gateway}/readyz"))
        metrics = fetch(f"http://{gateway}/metrics", Authorization=f"Bearer {run(*everzone, 'token')}")
    subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)
    served = set(re.findall(r"# TYPE (\w+)", metrics.decode()))
    named = set(re.findall(r"everzone_\w+", (EXAMPLES / "alerts.yml").read_text()))
    assert named and named <= served
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert [it for it in served if f"`{it.removeprefix('everzone_')}`" not in manual] == []
    run("promtool", "check", "config", "--syntax-only", EXAMPLES / "prometheus.yml")
