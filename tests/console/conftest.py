"""The real application over a real ledger, and visitors to it."""

import re
from html.parser import HTMLParser

import httpx
import pytest

from tests.support.events import BEES, OWLS, event, run, source
from worker.access import Role, create_token
from worker.api.app import create_app
from worker.api.services import open_services
from worker.console.formats import address


class Page(HTMLParser):
    """A response, as a reader and a form see it."""

    def __init__(self, response):
        super().__init__()
        self.status, self.headers, self.html = response.status_code, response.headers, response.text
        self.tags, self._words = [], []
        self.feed(self.html)
        self.text = re.sub(r"\s+", " ", " ".join(self._words))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._words.append(data)

    @property
    def links(self):
        return [attributes["href"] for tag, attributes in self.tags if tag == "a"]

    @property
    def fields(self):
        inputs = [attributes for tag, attributes in self.tags if tag == "input"]
        return {own["name"]: own.get("value", "on") for own in inputs}


class Visitor:
    def __init__(self, app, base_url="http://console.test"):
        self.client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=base_url)
        self.csrf = ""

    async def open(self, link):
        page = Page(await self.client.get(link))
        self.csrf = page.fields.get("csrf", self.csrf)
        return page

    async def get(self, page="", **parameters):
        return await self.open(address(page, **parameters))

    async def post(self, page, fields=None, headers=None, **parameters):
        form = {"csrf": self.csrf} | (fields or {})
        return Page(await self.client.post(address(page, **parameters), data=form, headers=headers))

    async def sign_in(self, token, **fields):
        await self.get("login")
        answered = await self.post("login", {"token": token} | fields)
        await self.get("login")  # for the new session's CSRF token
        return answered


@pytest.fixture
async def app(settings, database):
    async with open_services(settings(), database) as services:
        yield create_app(services)


@pytest.fixture
def visitor(app, database):
    async def signed_in(role, provider=None):
        own = Visitor(app)
        await own.sign_in(await create_token(database, Role(role), provider))
        return own

    return signed_in


@pytest.fixture
async def posted(settings, database):
    """`a-1` gives acme a quarter and birch three; `a-2` is birch's; parked event 1 waits."""
    sources = [
        source("acme", f"Acme knows this. {OWLS}", url="https://acme.example/owls"),
        source("birch", f"{BEES} Birch has watched them. {OWLS}", url="https://birch.example/bees"),
    ]
    rivals = event("a-2", sources=sources[1:])
    await run([event(sources=sources), rivals, b"{broken"], settings(), database)
