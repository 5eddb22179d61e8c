"""The Compose file, as Compose reads it."""

import json
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from dotenv import dotenv_values

from tests.deploy.files import CLOSING_S, CONNECTIONS, DEPLOY, parse_command, settings_of, tool

EXAMPLE = dotenv_values(DEPLOY / "compose.env.example")
PASSWORDS = {name: name.lower() for name in EXAMPLE}


def config(passwords, **options):
    shutil.copy(DEPLOY / "compose.yaml", ".")  # away from a developer's own .env
    arguments = ("--profile=commands", "config", "--format=json")
    return tool("docker-compose", *arguments, **passwords, **options)


@pytest.fixture
def services():
    Path("settings.env").write_text("MAXSHAPLEY_DRAIN_S=600\nMAXSHAPLEY_UNSUPPORTED=redistribute")
    return json.loads(config(PASSWORDS))["services"]


@pytest.mark.parametrize("name", EXAMPLE)
def test_no_password_has_a_default(name):
    assert name in config(PASSWORDS | {name: EXAMPLE[name]}, fails=True)


def test_nothing_is_published_beyond_loopback(services):
    ports = {name: own["ports"] for name, own in services.items() if "ports" in own}
    assert set(ports) == {"kafka", "server"}
    assert {port["host_ip"] for own in ports.values() for port in own} == {"127.0.0.1"}
    assert ports["server"][0]["target"] == parse_command(services["server"]["command"])["port"]


def test_each_service_runs_a_real_command_confined_under_its_own_role(services):
    stages = re.findall(r"^FROM .* AS (\S+)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    roles = {}
    for name, service in services.items():
        if "build" not in service:
            continue
        parse_command(service["command"])
        own = settings_of(service["environment"])
        assert own.unsupported == "redistribute"
        assert service["build"]["target"] in stages
        assert (service["read_only"], service["cap_drop"]) == (True, ["ALL"])
        if own.database_url:
            url = urlsplit(own.database_url.get_secret_value())
            roles[name] = (url.username, url.password)
    assert roles == {
        "migrate": ("maxshapley", "ledger_owner_password"),
        "worker": ("maxshapley_worker", "ledger_worker_password"),
        "server": ("maxshapley_server", "ledger_server_password"),
        "operator": ("maxshapley_operator", "ledger_operator_password"),
    }
    read = set(re.findall(r"LEDGER_\w+_PASSWORD", (DEPLOY / "roles.sql").read_text()))
    assert read == set(services["postgres"]["environment"]) - {"POSTGRES_PASSWORD"}


def test_what_keeps_running_starts_last_and_has_time_to_drain(services):
    for service in (services[name] for name in ("worker", "server", "live")):
        own = settings_of(service["environment"])
        assert int(service["stop_grace_period"].removesuffix("s")) > own.drain_s + CLOSING_S
        assert str(own.metrics_port) in service["healthcheck"]["test"][-1]
        assert {name: need["condition"] for name, need in service["depends_on"].items()} == {
            "migrate": "service_completed_successfully",
            "topics": "service_completed_successfully",
        }


def test_postgres_has_connections_for_a_worker_on_each_partition(services):
    options = dict(word.split("=") for word in services["postgres"]["command"][1:])
    workers = settings_of(services["worker"]["environment"]).kafka_partitions
    assert int(options["--max_connections"]) > CONNECTIONS * (workers + len(["server", "operator"]))
