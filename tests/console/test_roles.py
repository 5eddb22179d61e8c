"""Every route of the console, with every role."""

import pytest

from tests.console.conftest import Visitor
from worker.console.formats import ROOT

ACME = {"name": "acme", "month": "2026-01"}
ROLES = [("operator",), ("auditor",), ("provider", "acme"), ("provider", "cedar"), ("ingest",)]
# The status for each of those, and for a stranger. 303 from the last two leads to the login.
ROUTES = {
    "GET /login": ({}, [200, 200, 200, 200, 200, 200]),
    "POST /login": ({}, [401, 401, 401, 401, 401, 401]),
    "GET /enter": ({"code": "used"}, [303, 303, 303, 303, 401, 401]),
    "GET /": ({}, [200, 200, 303, 303, 303, 303]),
    "GET /stream": ({}, [200, 200, 403, 403, 303, 303]),
    "GET /providers": ({}, [200, 200, 403, 403, 303, 303]),
    "GET /provider": (ACME, [200, 200, 200, 404, 303, 303]),
    "GET /statement": (ACME, [200, 200, 200, 404, 303, 303]),
    "GET /evidence": (ACME, [200, 200, 200, 404, 303, 303]),
    "GET /answers": (ACME, [200, 200, 200, 404, 303, 303]),
    "GET /answer": ({"id": "a-1"}, [200, 200, 200, 404, 303, 303]),
    "GET /parked": ({}, [200, 200, 403, 403, 303, 303]),
    "GET /parked/event": ({"number": 1}, [200, 200, 403, 403, 303, 303]),
    "POST /parked/retry": ({"number": 1}, [303, 403, 403, 403, 303, 303]),
    "GET /playground": ({}, [200, 403, 403, 403, 303, 303]),
    "POST /playground": ({}, [200, 403, 403, 403, 303, 303]),
    "POST /playground/split": ({}, [400, 403, 403, 403, 303, 303]),
    "POST /logout": ({}, [303, 303, 303, 303, 303, 303]),
}


def routes_in(router):
    for route in router.routes:
        # Newer versions of FastAPI keep an included router whole.
        if inner := getattr(route, "original_router", None):
            yield from routes_in(inner)
        else:
            yield from (f"{verb} {route.path}" for verb in getattr(route, "methods", ["MOUNT"]))


@pytest.mark.usefixtures("posted")
async def test_every_route_with_every_role(app, visitor, office):
    await office.close("2026-01", force=True)
    (console,) = (route.app for route in app.routes if hasattr(route, "app") and route.name is None)
    assert set(routes_in(console)) == {*ROUTES, "MOUNT /static"}

    visitors = [*[await visitor(*role) for role in ROLES], Visitor(app)]
    for route, (parameters, statuses) in ROUTES.items():
        verb, path = route.split(" /")
        pages = [await getattr(own, verb.lower())(path, **parameters) for own in visitors]
        assert [page.status for page in pages] == statuses, route
        for page in pages:
            assert page.headers["content-security-policy"].startswith("default-src 'none';")
            assert "unsafe" not in page.headers["content-security-policy"]
            assert page.headers["cache-control"] == "no-store"
        for page in pages[-2:]:
            assert page.status != 303 or page.headers["location"].startswith(f"{ROOT}/login")


@pytest.mark.usefixtures("posted")
async def test_every_form_is_refused_unless_it_comes_from_the_console(visitor, llm):
    operator, other = await visitor("operator"), await visitor("operator")
    llm.asked.clear()
    for route, (parameters, _) in ROUTES.items():
        verb, path = route.split(" /")
        if verb == "POST":
            for fields, headers in [
                ({"csrf": ""}, {}),
                ({"csrf": "ü"}, {}),
                ({"csrf": other.csrf}, {}),
                ({}, {"Sec-Fetch-Site": "same-site"}),
            ]:
                assert (await operator.post(path, fields, headers, **parameters)).status == 403
    assert (await operator.get()).status == 200
    assert llm.asked == []


@pytest.mark.usefixtures("posted")
async def test_a_provider_finds_nothing_of_users_or_rivals_by_following_links(visitor, office):
    await office.reverse("a-1", "acme")
    await office.close("2026-01", "10 USD", force=True)
    acme = await visitor("provider", "acme")
    waiting, pages = [f"{ROOT}/answers"], {}
    while waiting:
        if (link := waiting.pop()) not in pages:
            pages[link] = await acme.open(link)
            waiting += [own for own in pages[link].links if own.startswith(ROOT)]

    everything = " ".join(page.html for page in pages.values()).lower()
    assert {page.status for page in pages.values()} == {200, 303}
    assert {"statement", "evidence", "answer"} <= {link[9:].split("?")[0] for link in pages}
    assert "acme.example/owls" in everything
    for private in ("birch", "bees", "what do animals", "a-2", "fraud"):
        assert private not in everything

    rivals, missing = await acme.get("answer", id="a-2"), await acme.get("answer", id="a-3")
    assert (rivals.status, rivals.html) == (404, missing.html)


async def test_the_root_leads_to_the_console_which_openapi_leaves_out(app):
    stranger = Visitor(app)
    assert (await stranger.open("/")).headers["location"] == "/console/"
    paths = (await stranger.client.get("/openapi.json")).json()["paths"]
    assert not [path for path in paths if path == "/" or path.startswith(ROOT)]
