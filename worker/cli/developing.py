"""`dev`: everything on one machine, with a console that is already signed in."""

import asyncio
import os
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from worker.access import Role, create_token, revoke_token, token_id_of
from worker.api.server import listen, serving, url_of
from worker.api.services import open_services
from worker.app import run_from, run_from_kafka
from worker.cli.demonstration import SAMPLES
from worker.cli.output import complain
from worker.cli.serve import DEFAULT_PORT
from worker.console import login_link
from worker.embedded.kafka import Kafka
from worker.errors import Halt
from worker.ledger.balances import balances
from worker.ledger.database import Database
from worker.settings import PREFIX, Settings
from worker.storage import open_database
from worker.stream.files import read_events

_LOOPBACK = "127.0.0.1"
_STOP_TIMEOUT_S = 10


async def run_dev(configured: Settings, port: int | None) -> None:
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_listener(port))
        complain("Starting a private Kafka and PostgreSQL")
        kafka = await stack.enter_async_context(Kafka(configured.home / "kafka"))
        settings = configured.made_private(configured.home, kafka.address())
        database = await stack.enter_async_context(open_database(settings))
        url = url_of(listener)
        print("To send answers, run this in another terminal:")
        address = f"{PREFIX}KAFKA_BOOTSTRAP_SERVERS={settings.kafka_bootstrap_servers}"
        if configured.kafka_topic != settings.kafka_topic:
            address += f" {PREFIX}KAFKA_TOPIC={settings.kafka_topic}"
        print(f"  {address} maxshapley send FILE", flush=True)
        async with database.snapshot() as connection:
            is_fresh = not await balances(connection)
        if is_fresh:
            complain("Judging the sample answers")
            samples_link = await stack.enter_async_context(_samples(configured))
            print(f"The sample answers, in a ledger of their own:\n  {samples_link}")
        link = await stack.enter_async_context(_console(settings, database, listener, url))
        print(f"Your ledger{', still empty' * is_fresh}, in {settings.home}:\n  {link}")
        if configured.database_url:
            print(f"Other commands reach that ledger only without {PREFIX}DATABASE_URL.")
        print(f"Its API is under {url}/v1; `maxshapley tokens create` makes a token.", flush=True)
        await stack.enter_async_context(_live(settings))
        await run_from_kafka(settings, database)


def _listener(port: int | None) -> socket.socket:
    if port is None:
        with suppress(Halt):
            return listen(_LOOPBACK, DEFAULT_PORT)
    return listen(_LOOPBACK, port or 0)


@asynccontextmanager
async def _console(
    settings: Settings, database: Database, listener: socket.socket, url: str
) -> AsyncIterator[str]:
    """A link that signs an operator in, whose token ends with this run."""
    token = await create_token(database, Role.OPERATOR, label="dev")
    try:
        async with open_services(settings, database) as services, serving(services, listener):
            yield await login_link(database, await token_id_of(database, token), url)
    finally:
        async with database.transaction() as connection:
            await revoke_token(connection, token)


@asynccontextmanager
async def _samples(configured: Settings) -> AsyncIterator[str]:
    """Nothing leaves a ledger, so in the user's own these would take a part of a real pool."""
    settings = configured.made_private(configured.home / "samples", None)
    settings = settings.model_copy(update={"text_retention_days": None})
    async with open_database(settings) as database:
        await run_from(read_events(SAMPLES), settings, database)
        with listen(_LOOPBACK, 0) as listener:
            # Cookies go by host and not by port. Under one name, each login would end the other.
            url = url_of(listener).replace(_LOOPBACK, "localhost")
            async with _console(settings, database, listener, url) as link:
                yield link


@asynccontextmanager
async def _live(settings: Settings) -> AsyncIterator[None]:
    """In Kafka's folder, away from any `.env`: it gets these settings and no metrics port."""
    shared = ("live_", "log_level", "kafka_bootstrap_servers", "max_event_bytes")
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith(PREFIX)}
    environment |= {PREFIX + k.upper(): str(v) for k, v in settings if k.startswith(shared)}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "worker", "live"),
        stdin=asyncio.subprocess.DEVNULL,
        env=environment,
        cwd=settings.home / "kafka",
    )
    try:
        yield
    finally:
        for end in (process.terminate, process.kill):
            with suppress(ProcessLookupError, TimeoutError):
                end()
                await asyncio.wait_for(process.wait(), _STOP_TIMEOUT_S)
