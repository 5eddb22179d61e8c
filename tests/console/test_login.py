from hashlib import sha256

from tests.console.conftest import Visitor
from worker.access import Role, authenticate, create_token, revoke_token
from worker.console import login_link
from worker.console.forms import COOKIE


async def test_a_session_is_new_hashed_and_ends_with_its_token(app, database, sql):
    token, browser = await create_token(database, Role.AUDITOR), Visitor(app)
    login = await browser.open((await browser.get("parked", resolved="true")).headers["location"])
    before = browser.client.cookies[COOKIE]

    answered = await browser.sign_in(f" {token}\n", next=login.fields["next"])

    secret = browser.client.cookies[COOKIE]
    assert answered.headers["location"] == "/console/parked?resolved=true"
    assert answered.headers["set-cookie"] == (
        f"{COOKIE}={secret}; HttpOnly; Path=/console; SameSite=lax"
    )
    assert secret != before
    (stored,) = await sql.fetch("SELECT hash FROM sessions")
    assert stored["hash"] == sha256(f"cookie {secret}".encode()).digest()
    assert (await browser.get()).status == 200
    async with database.transaction() as connection:
        await revoke_token(connection, token)
    assert (await browser.get()).status == 303
    assert (await browser.sign_in(token)).status == 401


async def test_a_session_ends_on_the_server_by_signing_out_and_by_age(visitor, sql):
    leaving, staying = await visitor("operator"), await visitor("operator")
    kept = leaving.client.cookies[COOKIE]
    await leaving.post("logout")
    leaving.client.cookies[COOKIE] = kept
    assert [(await own.get()).status for own in (leaving, staying)] == [303, 200]

    await sql.execute("UPDATE sessions SET expires_at = now()")
    assert (await staying.get()).status == 303


async def test_the_login_stays_on_the_site_and_is_secure_behind_https(app, database):
    token, browser = await create_token(database, Role.OPERATOR), Visitor(app, "https://a.test")
    for elsewhere in ("https://b.test/console/", "//b.test", "/\\b.test"):
        answered = await browser.sign_in(token, next=elsewhere)
        assert answered.headers["location"] == "/console/"
        assert answered.headers["set-cookie"].endswith("; Secure")
    proxied = await Visitor(app).client.get(
        "/console/login", headers={"X-Forwarded-Proto": "https"}
    )
    assert proxied.headers["set-cookie"].endswith("; Secure")

    assert (await Visitor(app).post("login", {"token": token})).status == 403
    assert (await browser.sign_in(await create_token(database, Role.INGEST))).status == 403
    assert (await browser.sign_in("x" * 20_000)).status == 413


async def test_a_link_signs_one_browser_in_once(app, database):
    caller = await authenticate(database, await create_token(database, Role.OPERATOR))
    link = await login_link(database, caller.token_id, "http://console.test/")
    first, second = Visitor(app), Visitor(app)
    second.client.cookies[COOKIE] = link.rpartition("=")[2]
    assert (await second.get()).status == 303

    assert (await first.open(link)).headers["location"] == "/console/"
    assert (await first.get()).status == 200
    assert (await second.open(link)).status == 401
    assert (await first.open(link)).headers["location"] == "/console/"
