import asyncio
import re

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode, checks
from schemathesis.specs.openapi import checks as openapi_checks
from starlette.routing import Mount

from tests.support.events import event
from worker.access import Role
from worker.api.app import create_app, openapi
from worker.api.services import Services

ANYONE = "anyone"
SENDERS, OVERSEERS = {"operator", "ingest"}, {"operator", "auditor"}
READERS = OVERSEERS | {"acme"}
OWN = "/v1/providers/{provider}"
ROUTES = {
    "GET /healthz": ANYONE,
    "GET /openapi.json": ANYONE,
    "POST /v1/attributions": SENDERS,
    "POST /v1/events": SENDERS,
    "GET /v1/answers/{answer_id}": READERS,
    "GET /v1/usage": OVERSEERS,
    "GET /v1/parked": OVERSEERS,
    "GET /v1/parked/{number}": OVERSEERS,
    "POST /v1/parked/{number}/retry": {"operator"},
    "POST /v1/parked/{number}/dismiss": {"operator"},
    f"GET {OWN}/earnings/days": READERS,
    f"GET {OWN}/earnings/months": READERS,
    f"GET {OWN}/earnings/urls": READERS,
    f"GET {OWN}/answers": READERS,
    f"GET {OWN}/telemetry": READERS,
    f"GET {OWN}/statements": READERS,
    f"GET {OWN}/statements/{{month}}": READERS,
    f"GET {OWN}/statements/{{month}}/evidence": READERS,
}
VALUES = {"provider": "acme", "answer_id": "a-1", "number": 1, "month": "2026-01"}


def routes_of(routes):
    for route in routes:
        if included := getattr(route, "original_router", None):
            yield from routes_of(included.routes)
        elif route.path not in ("/", "/console"):
            assert not isinstance(route, Mount), route.path
            yield from (f"{method} {route.path_format}" for method in route.methods)


async def test_every_route_with_every_role(history, topics, api, settings):
    app = create_app(Services(settings(), api.database))
    assert sorted(routes_of(app.routes)) == sorted(ROUTES)
    strangers = {"nobody": {}, "wrong": {"authorization": "Bearer mxs_wrong"}}
    callers = ("operator", "ingest", "auditor", "acme", "unrelated")
    assert len(Role) == 4
    for route, allowed in ROUTES.items():
        method, path = route.format(**VALUES).split()
        query = {"month": "2026-01"} if path.endswith(("/answers", "/telemetry")) else {}
        body = event("new") if method == "POST" else None
        for who in (*strangers, *callers):
            headers = strangers[who] if who in strangers else await api.headers(who)
            got = await api.client.request(method, path, params=query, json=body, headers=headers)
            if allowed == ANYONE or who in allowed:
                expected = 202 if path == "/v1/events" else 200
            elif who in strangers:
                expected = 401
                assert got.headers["www-authenticate"] == "Bearer"
            else:
                expected = 404 if who == "unrelated" and "acme" in allowed else 403
            assert (route, who, got.status_code) == (route, who, expected)
            if expected > 400:
                assert got.headers["content-type"] == "application/problem+json"
                assert got.json()["status"] == expected


async def test_generated_requests_get_no_5xx_and_replies_that_fit_the_schema(history, topics, api):
    headers, url = await api.headers("operator"), str(api.client.base_url)
    schema = schemathesis.openapi.from_dict(openapi())
    wanted = [
        checks.not_a_server_error,
        openapi_checks.status_code_conformance,
        openapi_checks.content_type_conformance,
    ]
    statuses = set()

    def try_out(operation, mode):
        @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def attempt(case):
            if "provider" in (case.path_parameters or ()) and mode is GenerationMode.POSITIVE:
                case.path_parameters["provider"] = "acme"
            response = case.call(base_url=url, headers=headers)
            is_json = "json" in response.headers["content-type"][0].split("/x-")[0]
            fits = [openapi_checks.response_schema_conformance] * is_json
            case.validate_response(response, checks=wanted + fits)
            statuses.add(response.status_code)

        attempt()

    for found in schema.get_all_operations():
        operation = found.ok()
        takes_more = list(operation.query) or list(operation.body)
        for mode in GenerationMode if takes_more else [GenerationMode.POSITIVE]:
            await asyncio.to_thread(try_out, operation, mode)
    assert statuses >= {200, 404, 422}


async def test_a_token_is_printed_alone_kept_as_a_hash_and_revoked_at_once(api, maxshapley, sql):
    def command(*arguments, **options):
        return asyncio.to_thread(maxshapley, "tokens", *arguments, **options)

    printed = (await command("create", "--role", "provider", "--provider", "acme")).stdout
    assert re.fullmatch(r"mxs_[\w-]{43}\n", printed)
    token = api.tokens["acme"] = printed.strip()
    assert token[4:] not in str(await sql.fetch("SELECT * FROM tokens"))
    assert (await api.get("/v1/providers/acme/statements", "acme")).status_code == 200
    assert (await command("revoke", "1")).stdout == "token 1 revoked\n"
    assert (await api.get("/v1/providers/acme/statements", "acme")).status_code == 401
    assert re.search(r"\n1 +provider +acme +20\S+ \S+ +20", (await command("list")).stdout)
    assert "--provider" in (await command("create", "--role", "provider", exits=1)).stderr
