"""The chart, as Helm renders it."""

import json
from pathlib import Path

import pytest
import yaml

from tests.deploy.files import CHART, CLOSING_S, ROOT, VARIABLES, parse_command, settings_of, tool

LEAST = {
    "image": {"repository": "maxshapley"},
    "database": {"ownerSecret": "owner", "workerSecret": "worker", "serverSecret": "server"},
    "kafka": {"bootstrapServers": "kafka.example:9092"},
}
MOST = LEAST | {
    "kafka": {
        "bootstrapServers": "kafka.example:9093",
        "partitions": 6,
        "securityProtocol": "SASL_SSL",
        "saslMechanism": "SCRAM-SHA-512",
        "saslSecret": "sasl",
        "adminSaslSecret": "admin",
        "caSecret": "ca",
        "clientSecret": "client",
    },
    "llm": {"keySecret": "llm"},
    "settings": {
        "LLM_BASE_URL": "https://llm.example/v1",
        "LLM_MODEL": "a-model",
        "LLM_SCREEN": False,
        "LLM_EXTRA_BODY": {"seed": 1},
        "MAX_EVENT_BYTES": 16777216,
    },
    "drainSeconds": 300,
    "autoscaling": {"enabled": True, "minReplicas": 8, "maxReplicas": 50},
    "monitoring": {"enabled": True, "dashboard": True, "labels": {"release": "prometheus"}},
    "volumes": [{"name": "database-ca", "configMap": {"name": "database-ca"}}],
    "volumeMounts": [{"name": "database-ca", "mountPath": "/etc/database"}],
}
BOTH = pytest.mark.parametrize("values", [LEAST, MOST], ids=["least", "most"])


def helm(*arguments, values, **options):
    Path("values.json").write_text(json.dumps(values))
    return tool("helm", *arguments, CHART, "--values=values.json", "--namespace=pay", **options)


def render(values):
    """By kind, and then by part."""
    kinds = {}
    for one in filter(None, yaml.safe_load_all(helm("template", "books", values=values))):
        part = one["metadata"]["name"].removeprefix("books-maxshapley-")
        kinds.setdefault(one["kind"], {})[part] = one
    return kinds


def pods_of(kinds):
    owners = kinds["Deployment"] | kinds["Job"]
    assert set(owners) == {"worker", "server", "live", "migrate", "topics"}
    return {part: owner["spec"]["template"]["spec"] for part, owner in owners.items()}


def settings_in(pod):
    [container] = pod["containers"]
    mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
    assert set(mounts.values()) == {volume["name"] for volume in pod["volumes"]}
    environment = {}
    for variable in container["env"]:
        value = variable.get("value", "postgresql://from-a-secret")
        if variable["name"].endswith("_FILE"):
            assert str(Path(value).parent) in mounts
            value = __file__
        environment[variable["name"]] = value
    return settings_of(environment)


@BOTH
def test_helm_finds_no_fault(values):
    assert "0 chart(s) failed" in helm("lint", "--strict", values=values)


@BOTH
def test_each_pod_runs_a_real_command_confined_and_has_time_to_drain(values):
    for pod in pods_of(render(values)).values():
        [container] = pod["containers"]
        parse_command(container["args"])
        assert pod["terminationGracePeriodSeconds"] > settings_in(pod).drain_s + CLOSING_S
        assert pod["securityContext"]["runAsNonRoot"]
        assert not pod["automountServiceAccountToken"]
        assert container["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }


def test_probes_and_the_service_reach_ports_that_are_served():
    kinds = render(LEAST)
    pods = pods_of(kinds)
    for part, deployment in kinds["Deployment"].items():
        [container] = pods[part]["containers"]
        served = {"metrics": settings_in(pods[part]).metrics_port}
        if part == "server":
            served["http"] = parse_command(container["args"])["port"]
        assert {port["name"]: port["containerPort"] for port in container["ports"]} == served
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert container[probe]["httpGet"]["port"] in served
        labels = deployment["spec"]["template"]["metadata"]["labels"].items()
        is_served = kinds["Service"]["server"]["spec"]["selector"].items() <= labels
        assert is_served == (part == "server")


def test_each_part_gets_only_its_own_secrets_and_the_settings_as_given():
    kinds = render(MOST)
    pods = pods_of(kinds)
    secrets = {
        part: {
            variable["valueFrom"]["secretKeyRef"]["name"]
            for variable in pod["containers"][0]["env"]
            if "valueFrom" in variable
        }
        for part, pod in pods.items()
    }
    assert secrets == {
        "migrate": {"owner"},
        "topics": {"admin"},
        "worker": {"worker", "sasl", "llm"},
        "server": {"server", "sasl", "llm"},
        "live": {"sasl"},
    }
    for job in kinds["Job"].values():
        assert job["metadata"]["annotations"]["helm.sh/hook"] == "pre-install,pre-upgrade"
    own = settings_in(pods["worker"])
    assert (own.max_event_bytes, own.llm_screen, own.drain_s) == (2**24, False, 300)
    assert own.llm_extra_body == {"seed": 1}


def test_workers_scale_on_their_own_lag_and_not_past_the_partitions():
    kinds = render(MOST)
    scaled, worker = kinds["ScaledObject"]["worker"]["spec"], kinds["Deployment"]["worker"]
    assert (scaled["minReplicaCount"], scaled["maxReplicaCount"]) == (6, 6)
    assert scaled["scaleTargetRef"]["name"] == worker["metadata"]["name"]
    assert "replicas" not in worker["spec"]
    [trigger], own = scaled["triggers"], settings_in(pods_of(kinds)["worker"])
    watched = {"topic": own.kafka_topic, "consumerGroup": own.kafka_group}
    assert (watched | {"sasl": "scram_sha512", "tls": "enable"}).items() <= trigger[
        "metadata"
    ].items()
    login = kinds["TriggerAuthentication"]["worker"]
    assert trigger["authenticationRef"]["name"] == login["metadata"]["name"]


def test_the_rules_watch_the_releases_own_jobs():
    kinds = render(MOST)
    [group] = kinds["PrometheusRule"]["alerts"]["spec"]["groups"]
    for rule in group["rules"]:
        assert rule["expr"].count('{namespace="pay", job') == rule["expr"].count("{") > 0
    assert {
        monitor["spec"]["podMetricsEndpoints"][0]["relabelings"][0]["replacement"]
        for monitor in kinds["PodMonitor"].values()
    } == {"maxshapley-worker", "maxshapley-server", "maxshapley-live"}
    dashboard = kinds["ConfigMap"]["dashboard"]["data"]["maxshapley.json"]
    assert dashboard == (CHART / "monitoring/dashboard.json").read_text()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"database": {}}, "ownerSecret"),
        ({"settings": {"LLM_API_KEY": "a-key"}}, "LLM_API_KEY"),
        ({"settings": {"DRAIN_S": 600}}, "DRAIN_S"),
        ({"worker": {"terminationGracePeriodSeconds": 1}}, "terminationGracePeriodSeconds"),
        ({"kafka": LEAST["kafka"] | {"securityProtocol": "SASL_SSL"}}, "saslSecret"),
        ({"kafka": LEAST["kafka"] | {"caSecret": "ca"}}, "caSecret"),
    ],
)
def test_unsafe_values_are_refused(change, named):
    assert named in helm("template", "books", values=LEAST | change, fails=True)


def test_the_chart_names_this_version_and_its_settings():
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert f'\nversion = "{version}"\n' in (ROOT / "pyproject.toml").read_text()
    names = json.loads((CHART / "values.schema.json").read_text())["properties"]["settings"]
    reserved = names["propertyNames"]["not"]["anyOf"][1]["enum"]
    assert {f"MAXSHAPLEY_{name}" for name in reserved} <= VARIABLES
