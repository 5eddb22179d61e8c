"""Real PostgreSQL and Kafka, started once, and a database and topics for each test."""

import os
import uuid
from contextlib import contextmanager

import pytest
from hypothesis import settings as hypothesis_settings

from tests.support.books import connected
from tests.support.command import Command
from tests.support.llm_stub import LlmStub
from tests.support.office import Office
from tests.support.secured_kafka import SecuredKafka
from worker.embedded.postgres import Postgres
from worker.errors import Halt
from worker.judge.local import open_local_judge
from worker.settings import Settings
from worker.storage import open_database

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@contextmanager
def needs(service):
    """Under CI a service that cannot be had is a failure. Elsewhere its tests skip."""
    try:
        yield
    except Halt as why:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(f"{service} is not available: {why}")


def serving(server):
    try:
        with needs(server.name):
            server.open()
        yield server
    finally:
        server.close()


class HastyPostgres(Postgres):
    def prepare(self):
        # No test cuts the power, and each makes a database of several hundred files.
        launch = super().prepare()
        launch.command.append("--fsync=off")
        return launch


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("MAXSHAPLEY_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)  # away from any .env


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    yield from serving(HastyPostgres(tmp_path_factory.mktemp("postgres")))


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    yield from serving(SecuredKafka(tmp_path_factory.mktemp("kafka")))


@pytest.fixture
async def local_models():
    with needs("The local judge's model"):
        async with open_local_judge():
            pass


@pytest.fixture
def llm():
    with LlmStub() as stub:
        yield stub


@pytest.fixture
def variables(llm, tmp_path):
    """The test's settings, by field name. Fixtures and tests add to it."""
    return {
        "home": tmp_path / "home",
        "llm_base_url": llm.url,
        "llm_model": "stub",
        "llm_cache_bytes": 0,  # or it would hide an answer that is judged twice
    }


@pytest.fixture
def settings(variables):
    return lambda **changes: Settings(**variables | changes)


@pytest.fixture
async def empty_database(postgres, variables):
    name = f"test_{uuid.uuid4().hex}"
    async with connected(postgres.address()) as admin:
        await admin.execute(f"CREATE DATABASE {name}")
    variables["database_url"] = postgres.address().replace("/postgres?", f"/{name}?")
    return variables["database_url"]


@pytest.fixture
async def database(empty_database, settings):
    async with open_database(settings(), migrate=True) as opened:
        yield opened


@pytest.fixture
async def sql(database, empty_database):
    """A connection of the test's own, which shares no code with the ledger."""
    async with connected(empty_database) as connection:
        yield connection


@pytest.fixture
def topics(kafka, variables):
    name = uuid.uuid4().hex
    variables.update(
        kafka_bootstrap_servers=kafka.address(),
        kafka_topic=f"{name}.answers",
        kafka_results_topic=f"{name}.results",
        kafka_group=name,
        kafka_partitions=4,
        kafka_session_timeout_s=3,
    )


@pytest.fixture
def maxshapley(variables, tmp_path):
    command = Command(variables, tmp_path)
    yield command
    command.end_all()


@pytest.fixture
def office(settings, database, tmp_path):
    return Office(settings(), database, tmp_path)
