"""A real Kubernetes control plane on loopback. It has no node, so it makes pods and runs none."""

import json
import secrets
import socket
import ssl
import subprocess
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Only a failing test waits this long.
PATIENCE_S = 120


def wait_for(what, find):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


def run(*command):
    """Gives the output of a command that must succeed."""
    ran = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert ran.returncode == 0, f"{command}: {ran.stderr}"
    return ran.stdout.strip()


def free_ports(count):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def start(stack, log, *command):
    """Runs a server until the stack closes."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


class Kubernetes:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.processes = folder, stack, []
        self.token, self.config = secrets.token_hex(), folder / "kubeconfig"
        store, peers, self.port = free_ports(3)
        self.url, store = f"https://127.0.0.1:{self.port}", f"http://127.0.0.1:{store}"
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        run(
            *"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test".split(),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate),
        )
        self.tls = ssl.create_default_context(cafile=certificate)
        (folder / "tokens").write_text(f"{self.token},admin,admin,system:masters\n")
        cluster = {"server": self.url, "certificate-authority": str(certificate)}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.config.write_text(json.dumps(config))
        self.start(
            "etcd",
            data_dir=folder / "etcd",
            listen_client_urls=store,
            advertise_client_urls=store,
            listen_peer_urls=f"http://127.0.0.1:{peers}",
        )
        self.start(
            "kube-apiserver",
            etcd_servers=store,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=self.port,
            tls_cert_file=certificate,
            tls_private_key_file=key,
            token_auth_file=folder / "tokens",
            authorization_mode="RBAC",
            service_account_issuer=self.url,
            service_account_key_file=certificate,
            service_account_signing_key_file=key,
            service_cluster_ip_range="10.96.0.0/24",
        )
        wait_for("the API server", self.is_ready)
        self.start(
            "kube-controller-manager",
            kubeconfig=self.config,
            secure_port=0,
            leader_elect="false",
            controllers="statefulset,deployment,replicaset,serviceaccount",
        )

    def start(self, program, **options):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        self.processes.append(start(self.stack, self.folder / f"{program}.log", program, *flags))

    def is_ready(self):
        assert all(it.poll() is None for it in self.processes), f"see the logs in {self.folder}"
        try:
            return self.call("/readyz")
        except OSError:
            return False

    def call(self, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        data = body and json.dumps(body).encode()
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=self.tls)
        request = urllib.request.Request(self.url + path, data, headers)
        with urllib.request.build_opener(*handlers).open(request, timeout=PATIENCE_S) as response:
            return response.read()


class Release:
    """The chart, in a namespace that admits only pods of the `restricted` security standard."""

    def __init__(self, kubernetes, folder):
        self.kubernetes, self.file = kubernetes, folder / "cluster.toml"
        self.namespace = f"test-{secrets.token_hex(4)}"
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        kubernetes.call("/api/v1/namespaces", {"metadata": {"name": self.namespace, "labels": labels}})

    def install(self, config, *settings):
        """Installs or upgrades it."""
        self.file.write_bytes(config.encode())
        return run(
            *("helm", "upgrade", "--install", "world", ROOT / "deploy/helm/everzone"),
            *("--kubeconfig", self.kubernetes.config, "--namespace", self.namespace),
            *("--set-file", f"config={self.file}", "--set", ",".join(["image=everzone", *settings])),
        )

    def path(self, kind, group=None):
        return f"{f'/apis/{group}' if group else '/api'}/v1/namespaces/{self.namespace}/{kind}"

    def all(self, kind, group=None):
        items = json.loads(self.kubernetes.call(self.path(kind, group)))["items"]
        return {it["metadata"]["name"]: it for it in items}

    def pods(self, count):
        return wait_for(f"{count} pods", lambda: len(pods := self.all("pods")) == count and pods)


@pytest.fixture(scope="session")
def kubernetes(tmp_path_factory):
    with ExitStack() as stack:
        yield Kubernetes(tmp_path_factory.mktemp("kubernetes"), stack)


@pytest.fixture
def release(kubernetes, tmp_path):
    return Release(kubernetes, tmp_path)
