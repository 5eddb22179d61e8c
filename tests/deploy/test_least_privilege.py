"""The worker, the server and the live view, with only the rights that the manual lists."""

import re

import httpx
import pytest
from aiokafka.protocol.admin import CreateAclsRequest

from tests.conftest import serving
from tests.live.running import Live
from tests.support.events import event, eventually
from tests.support.secured_kafka import PASSWORD, SecuredKafka
from tests.support.topics import admin_of, has_committed
from worker.access import Role, create_token
from worker.audit import verify
from worker.embedded.kafka import free_ports
from worker.errors import Halt
from worker.storage import open_database
from worker.stream.alerts import recent_alerts
from worker.stream.cluster import ensure_topics
from worker.stream.cluster.topics import all_topics, create_missing
from worker.stream.lag import unfinished_records

TOPIC, GROUP, LITERAL, READ, WRITE, ALLOW = 2, 3, 3, 3, 4, 3
ANSWERS, RESULTS, ALERTS = (f"maxshapley.{name}" for name in ("answers", "attributions", "alerts"))
CHANGELOG = "maxshapley-live-windows-changelog"
# For each login: the topics that it reads, those that it writes, and its group.
RIGHTS = {
    "run": ([ANSWERS], [RESULTS], "maxshapley"),
    "serve": ([ALERTS], [ANSWERS, RESULTS], "maxshapley"),
    "live": ([RESULTS, ALERTS, CHANGELOG], [ALERTS, CHANGELOG], "maxshapley-live"),
}


class StrictKafka(SecuredKafka):
    """The listener without a login may do anything, and the other only what it is allowed."""

    def properties(self):
        module = "org.apache.kafka.common.security.plain.PlainLoginModule"
        logins = " ".join(f'user_{login}="{PASSWORD}"' for login in RIGHTS)
        return super().properties() | {
            "listener.name.sasl_ssl.plain.sasl.jaas.config": f"{module} required {logins};",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
        }


@pytest.fixture
def strict_kafka(tmp_path_factory):
    yield from serving(StrictKafka(tmp_path_factory.mktemp("strict")))


async def allow(settings):
    async with admin_of(settings) as admin:
        for login, (reads, writes, group) in RIGHTS.items():
            rights = [(TOPIC, name, READ) for name in reads] + [(TOPIC, n, WRITE) for n in writes]
            for kind, name, right in (*rights, (GROUP, group, READ)):
                request = CreateAclsRequest(kind, name, LITERAL, f"User:{login}", "*", right, ALLOW)
                await admin._send_request(request)  # aiokafka has no method for it


async def has_topic(settings, name):
    async with admin_of(settings) as admin:
        return name in await admin.list_topics()


async def test_answers_flow_where_no_process_may_create_a_topic_or_owns_a_table(
    ledger, strict_kafka, maxshapley, variables, settings
):
    admin = settings(kafka_bootstrap_servers=strict_kafka.address(), kafka_partitions=2)
    await allow(admin)
    variables.update(strict_kafka.login("run"))
    with pytest.raises(Halt, match=r"maxshapley\.answers is missing or hidden, and cannot be"):
        await ensure_topics(settings())
    await create_missing(admin, all_topics(admin))
    # The broker hears of the rights, and then of the topics, a moment after they are made.
    await eventually(lambda: has_topic(admin, CHANGELOG))

    [port] = free_ports(1)
    processes = [
        maxshapley.start("run", database_url=ledger.url("worker")),
        maxshapley.start(
            "serve", "--port", port, database_url=ledger.url("server"), kafka_sasl_username="serve"
        ),
    ]
    live = Live(maxshapley, kafka_sasl_username="live")

    def all_run():
        for process in processes:
            assert process.poll() is None, process.output.read_text()
        return True

    async with open_database(settings(database_url=ledger.url("operator"))) as database:
        token = await create_token(database, Role.OPERATOR)
    await eventually(lambda: all_run() and '"serving"' in processes[1].output.read_text())
    async with httpx.AsyncClient(
        base_url=f"http://127.0.0.1:{port}",
        headers={"authorization": f"Bearer {token}"},
        trust_env=False,
        timeout=60,
    ) as http:
        (await http.post("/v1/events", json=event("queued"))).raise_for_status()
        (await http.post("/v1/attributions", json=event("direct"))).raise_for_status()
        conflict = await http.post("/v1/attributions", json=event("direct", query="Another?"))
        assert conflict.status_code == 409
        (await http.post("/v1/parked/1/retry")).raise_for_status()
        await eventually(lambda: all_run() and has_committed(admin, 1))

        csrf = re.search(r'name="csrf" value="(\w+)"', (await http.get("/console/login")).text)[1]
        assert (await http.post("/console/login", data={"token": token, "csrf": csrf})).is_redirect
        for path in (
            "/healthz",
            "/v1/answers/queued",
            "/v1/providers/acme/statements/2026-01",
            "/console/",
            "/console/providers",
        ):
            (await http.get(path)).raise_for_status()

    # As the console reads them.
    server = settings(kafka_sasl_username="serve")
    assert (await unfinished_records(server), await recent_alerts(server, 1)) == (0, [])

    await live.shows({"kept_answers": 2})
    async with open_database(settings(database_url=ledger.url("auditor"))) as database:
        audit = await verify(database)
    assert (audit.answers, audit.faults) == (2, [])
