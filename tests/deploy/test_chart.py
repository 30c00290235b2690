"""The Helm chart, installed for real. Docker stands in for the kubelet."""

import base64
import json
import subprocess
from contextlib import ExitStack

import pytest
from conftest import ROOT, run, wait_for

THREE_ZONES = "world = { size = 128, static_entities = 200 }\n[zones]\ncount = 3\n"
ZONES = [f"world-zone-{id}" for id in range(3)]


def selected(pods, labels):
    return [name for name, pod in pods.items() if labels.items() <= pod["metadata"]["labels"].items()]


def test_each_zone_gets_a_pod_and_a_volume_and_each_selector_finds_its_pods(release):
    release.install(THREE_ZONES, "ingress.host=play.example.com", "ingress.tlsSecret=tls")
    pods = release.pods(5)
    gateways = sorted(pods.keys() - set(ZONES))
    assert list(release.all("persistentvolumeclaims")) == [f"data-{it}" for it in ZONES]
    services, budgets = release.all("services"), release.all("poddisruptionbudgets", "policy")
    for name, expected in [("world-zone", ZONES), ("world-gateway", gateways)]:
        assert selected(pods, services[name]["spec"]["selector"]) == expected
        assert selected(pods, budgets[name]["spec"]["selector"]["matchLabels"]) == expected
    policy = release.all("networkpolicies", "networking.k8s.io")["world-zone"]["spec"]
    assert selected(pods, policy["podSelector"]["matchLabels"]) == ZONES
    assert selected(pods, policy["ingress"][0]["from"][0]["podSelector"]["matchLabels"]) == list(pods)
    [rule] = release.all("ingresses", "networking.k8s.io")["world-gateway"]["spec"]["rules"]
    assert rule["http"]["paths"][0]["backend"]["service"]["name"] == "world-gateway"


def test_an_upgrade_keeps_the_secrets_and_takes_another_zone_count_only_once_stopped(release):
    def zones():
        return release.all("statefulsets", "apps")["world-zone"]["spec"]

    release.install(THREE_ZONES)
    secret, template = release.all("secrets")["world"]["data"], zones()["template"]
    assert secret["admin-token"] != secret["link-secret"]
    release.install("\ufeff" + (THREE_ZONES + "slots = 999\n").replace("\n", "\r\n"))
    assert release.all("secrets")["world"]["data"] == secret
    assert zones()["replicas"] == 3 and zones()["template"] != template

    shipped = (ROOT / "cluster.toml").read_text()
    with pytest.raises(AssertionError, match="zones.count is 4, but this world runs 3"):
        release.install(shipped)
    release.install(THREE_ZONES, "stopped=true")
    assert zones()["replicas"] == 0
    release.install(shipped)
    assert zones()["replicas"] == 4


@pytest.mark.parametrize(
    "config, setting, words",
    [
        ("[zones", "logFormat=json", "not the text of a cluster.toml"),
        ("zones.count = 0", "logFormat=json", "from 1 to 256"),
        ("", "image=", "set image"),
        ("", "gateway.replica=3", "replica"),
    ],
)
def test_bad_values_are_refused_by_name(release, config, setting, words):
    with pytest.raises(AssertionError, match=f"Error: (?s:.*){words}"):
        release.install(config, setting)
    assert release.all("configmaps") == {}


def as_container(release, pod, folder):
    """Starts a container with the pod's own user, arguments, variables, mounts and DNS name."""
    spec, [container] = pod["spec"], pod["spec"]["containers"]
    options = [f"--user={spec['securityContext']['runAsUser']}", "--read-only", "--cap-drop=ALL"]
    for variable in container["env"]:
        match variable:
            case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                value = base64.b64decode(release.all("secrets")[name]["data"][key]).decode()
            case {"valueFrom": {"fieldRef": {"fieldPath": path}}}:
                value = pod["metadata"]["labels"][path.split("'")[1]]
            case _:
                value = variable["value"]
        options.append(f"--env={variable['name']}={value}")
    for mount in container["volumeMounts"]:
        match next(it for it in spec["volumes"] if it["name"] == mount["name"]):
            case {"configMap": {"name": name}}:
                for file, text in release.all("configmaps")[name]["data"].items():
                    (folder / file).write_text(text)
                    options.append(f"--volume={folder / file}:{mount['mountPath']}/{file}:ro")
            case {"persistentVolumeClaim": _}:
                options.append(f"--volume={mount['mountPath']}")
    if "subdomain" in spec:
        options.append(f"--network-alias={spec['hostname']}.{spec['subdomain']}")
    options += [f"--network={release.namespace}", container["image"], *container["args"]]
    return run("docker", "run", "--detach", *options)


def test_the_pods_settings_make_a_cluster_that_passes_its_probes_and_can_be_played(release, tmp_path):
    def passes(container, command):
        return subprocess.run(["docker", "exec", container, *command]).returncode == 0

    release.install(THREE_ZONES, "gateway.replicas=1")
    pods, containers = release.pods(4), {}
    with ExitStack() as stack:
        run("docker", "network", "create", release.namespace)
        stack.callback(run, "docker", "network", "rm", release.namespace)
        for name, pod in pods.items():
            containers[name] = as_container(release, pod, tmp_path)
            stack.callback(run, "docker", "rm", "--force", "--volumes", containers[name])
            stack.callback(subprocess.run, ["docker", "logs", containers[name]])
        for zone in ZONES:
            probe = pods[zone]["spec"]["containers"][0]["readinessProbe"]["exec"]["command"]
            wait_for(f"{zone}'s probe", lambda: passes(containers[zone], probe))
        [gateway] = [containers[name] for name in pods if name not in ZONES]
        wait_for("readiness", lambda: passes(gateway, ["everzone", "health"]))
        report = run("docker", "exec", gateway, *"everzone bots --count 3 --duration 1s --json".split())
        assert json.loads(report)["joined"] == 3
