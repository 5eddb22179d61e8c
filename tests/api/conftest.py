"""A real server on loopback, a client for each role, and a ledger with a history."""

from contextlib import AsyncExitStack
from datetime import date
from zoneinfo import ZoneInfo

import httpx
import pytest

from tests.support.events import BEES, OWLS, event, run, source
from worker.access import Role, create_token
from worker.api.server import listen, serving, url_of
from worker.api.services import open_services
from worker.closing import close_month
from worker.credit.registry import Match, Registry
from worker.records import UNIT
from worker.settlement.books import open_books
from worker.settlement.claims import claim
from worker.settlement.closing import set_pool
from worker.settlement.corrections import adjust, reverse

JANUARY = date(2026, 1, 1)
ODD_ID = "shop/7#a?b%2F"


def table(items, *columns):
    return [tuple(item[column] for column in columns) for item in items]


class Api:
    def __init__(self, client, database):
        self.client, self.database, self.tokens = client, database, {}

    async def headers(self, who):
        """`who` is a role, or a provider's name."""
        if who not in self.tokens:
            role = (Role(who),) if who in list(Role) else (Role.PROVIDER, who)
            self.tokens[who] = await create_token(self.database, *role)
        return {"authorization": f"Bearer {self.tokens[who]}"}

    async def get(self, path, who="operator", **params):
        return await self.client.get(path, params=params, headers=await self.headers(who))

    async def post(self, path, body=None, who="ingest", headers=None):
        content = {"content" if isinstance(body, bytes) else "json": body}
        own = await self.headers(who) | (headers or {})
        return await self.client.post(path, headers=own, **content)

    async def items(self, path, who="operator", **params):
        """Of every page."""
        items = []
        while True:
            response = await self.get(path, who, **params)
            assert response.status_code == 200, response.text
            items += response.json()["items"]
            if not (after := response.json()["next"]):
                return items
            params["after"] = after


@pytest.fixture
async def serve(settings, database):
    async with AsyncExitStack() as stack:

        async def start(through=database, **changes):
            services = await stack.enter_async_context(open_services(settings(**changes), through))
            listener = stack.enter_context(listen("127.0.0.1", 0))
            await stack.enter_async_context(serving(services, listener))
            client = httpx.AsyncClient(base_url=url_of(listener), timeout=90, trust_env=False)
            return Api(await stack.enter_async_context(client), database)

        yield start


@pytest.fixture
async def api(serve):
    return await serve()


@pytest.fixture
async def history(settings, database):
    """January is closed with a pool. In February cedar claims a domain, and acme is corrected."""
    acme = source("acme", OWLS, url="https://acme.example/owls")
    birch = source("birch", BEES, url="https://birch.example/bees", id="birch-7", title="Birch")
    held = source(None, BEES, url="https://hive.example/dance")
    other_page = acme | {"url": "https://acme.example/night owls|100%"}
    events = [
        event("a-1", sources=[acme, birch]),
        event(ODD_ID, sources=[acme, held], occurred_at="2026-01-16T12:00:00Z"),
        event("free", sources=[other_page], revenue=None, occurred_at="2026-01-16T13:00:00Z"),
        event("rival", sources=[birch]),
        event("later", sources=[acme, birch], occurred_at="2026-02-01T00:00:00Z"),
    ]
    assert await run(events, settings(max_in_flight=1), database) == {"posted": 5}
    async with open_books(database, ZoneInfo("UTC")) as books:
        await set_pool(books, JANUARY, 30 * UNIT, "USD")
    await close_month(settings(), database, JANUARY, force=True)
    assert await run([b"{junk"], settings(), database) == {"parked": 1}
    # Left unsealed, so that February's sums come from both the tables and the tail.
    async with open_books(database, ZoneInfo("UTC")) as books:
        await claim(
            books, Registry([Match("cedar", "hive.example", "", None, None)]), ["hive.example"]
        )
        await reverse(books, ["a-1"], "copied from birch", "acme")
        await adjust(books, "acme", UNIT, "USD", "=goodwill")
