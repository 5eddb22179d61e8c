"""The console in real Chromium, over a real socket."""

import asyncio
import shutil

import pytest
import uvicorn
from playwright.async_api import async_playwright, expect

from tests.conftest import needs
from tests.support.events import event, eventually, run, source
from worker.access import Role, authenticate, create_token
from worker.console import login_link
from worker.console.formats import address
from worker.errors import Halt

HOSTILE = "\"'></textarea></title><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"
NAME = f"../#?&{HOSTILE}"
PATIENCE_MS = 60_000


@pytest.fixture
async def site(app):
    server = uvicorn.Server(uvicorn.Config(app, port=0, lifespan="off", log_config=None, ws="none"))
    serving = asyncio.create_task(server.serve())
    await eventually(lambda: server.started)
    yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    server.should_exit = True
    await serving


@pytest.fixture
async def page(site):
    """The test fails if a script throws, a dialog opens, or the security policy has to act."""
    with needs("Chromium"):
        if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
            raise Halt("it is not on PATH")
    complaints = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        page = await browser.new_page(base_url=site, viewport={"width": 360, "height": 740})
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("dialog", lambda dialog: complaints.append(dialog) or dialog.dismiss())
        yield page
        await browser.close()
    assert complaints == []


async def enter(page, site, database):
    caller = await authenticate(database, await create_token(database, Role.OPERATOR))
    await page.goto(await login_link(database, caller.token_id, site))


async def test_the_playground_moves_as_one_types(page, site, database):
    await enter(page, site, database)
    assert page.url == f"{site}/console/"
    assert await page.evaluate("document.cookie") == ""
    await page.get_by_role("link", name="Playground").click()
    await page.get_by_role("button", name="Judge this answer").click()
    shares = page.locator("#shares .strong")
    await expect(shares).to_have_text(["16.7%", "50.0%", "33.3%", "0.0%"])

    await page.get_by_role("checkbox", name="kitchen-science.example").uncheck()
    await expect(shares).to_have_text(["33.3%", "0.0%", "33.3%", "33.3%"])
    score = page.get_by_label("Support of crumb.example for key point 2")
    await score.fill("0.63")
    await expect(shares).to_have_text(["54.3%", "0.0%", "33.3%", "12.3%"])
    await expect(score).to_be_focused()
    await expect(page.locator("#cell-0-1")).to_have_class("cell heat-4")

    await page.get_by_role("button", name="Undo my changes").click()
    await expect(shares).to_have_text(["16.7%", "50.0%", "33.3%", "0.0%"])


@pytest.mark.usefixtures("posted")
async def test_a_publisher_signs_in_and_finds_why(page, database):
    await page.goto("/")
    await page.get_by_label("Access token").fill(
        await create_token(database, Role.PROVIDER, "acme")
    )
    await page.get_by_role("button", name="Sign in").click()
    await page.get_by_label("Period").select_option("2026-01")
    await page.wait_for_url("**/provider?name=acme&month=2026-01")
    async with page.expect_download() as saving:
        await page.get_by_role("link", name="CSV").click()
    assert (await saving.value).suggested_filename == "acme-2026-01.csv"

    await page.get_by_role("table").get_by_role("link", name="Answers").click()
    await page.get_by_role("link", name="a-1").click()
    await expect(page.locator("tfoot")).to_contain_text("25.0% 0.001000 USD")
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_role("heading")).to_have_text("Sign in")


async def test_hostile_text_stays_text_and_fits_a_phone(page, site, settings, database):
    claim = f"{HOSTILE} {'w' * 200}."
    sources = [
        source(NAME, claim, url="javascript:alert(1)", id=HOSTILE),
        source(None, f"Another page says: {claim}", url=f"https://a.example/{HOSTILE}"),
    ]
    hostile = event(NAME, query=HOSTILE, answer=claim, sources=sources)
    await run([hostile, hostile | {"query": "a conflict"}], settings(), database)
    await enter(page, site, database)

    async def check():
        assert HOSTILE in await page.locator("body").inner_text()
        assert await page.locator("body script, [onerror]").count() == 0
        schemes = await page.evaluate("[...document.links].map(link => link.protocol)")
        assert set(schemes) <= {"http:", "https:"}
        assert await page.evaluate("document.documentElement.scrollWidth") == 360, page.url

    await check()
    for link in (NAME, "View"):
        await page.get_by_role("link", name=link, exact=True).click()
        await page.wait_for_load_state()
        await check()
    closing = await page.locator("td.closing").first.bounding_box()
    assert closing["x"] + closing["width"] <= 360
    for link in (
        address("providers", search=HOSTILE),
        address("answers"),
        address("answers", name=NAME),
        address("answer", id=NAME),
        address("playground", answer=NAME),
        address("parked"),
        address("parked/event", number=1),
    ):
        await page.goto(link)
        await check()
