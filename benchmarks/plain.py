"""The obvious build of the worker: a Faust agent, httpx's own transport, a transaction an answer.

python -m benchmarks.plain ANSWERS_AT_ONCE POOL

It shares our decoder, prompts, arithmetic and posting. It seals nothing, looks no id up, and leaves
Python's collector as it is.
"""

import sys
from collections.abc import AsyncIterable
from datetime import UTC, datetime

import faust
import httpx
import sniffio  # noqa: F401  # where it is missing, httpcore looks for it anew in each request
import uvloop

from worker.attribute import attribute
from worker.events.attribution import Attribution
from worker.events.decode import decode
from worker.judge.llm.backend import Backend
from worker.judge.llm.judge import LlmJudge
from worker.ledger.judgements import Posting
from worker.ledger.posting import post
from worker.ledger.schema import fix_time_zone
from worker.records import Delivery
from worker.settings import load_settings
from worker.storage import open_database

# httpx's pool slows as it grows, so neither of these is best at every concurrency.
POOLS = {
    "default": httpx.Limits(max_connections=100, max_keepalive_connections=20),
    "unbounded": httpx.Limits(max_connections=None, max_keepalive_connections=None),
    "no-keepalive": httpx.Limits(max_connections=None, max_keepalive_connections=0),
}


class _OwnTransport(httpx.AsyncHTTPTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        # This one must be told the host and the length.
        whole = httpx.Request("POST", request.url, headers=request.headers, content=request.read())
        return await super().handle_async_request(whole)


async def main(concurrency: int, pool: str) -> None:
    settings = load_settings()
    app = faust.App(
        settings.kafka_group,
        broker=f"kafka://{settings.kafka_bootstrap_servers}",
        value_serializer="raw",
        key_serializer="raw",
        web_enabled=False,
        topic_disable_leader=True,
    )
    results = app.topic(settings.kafka_results_topic)
    async with (
        open_database(settings) as database,
        _OwnTransport(limits=POOLS[pool]) as transport,
    ):
        await database.persist(lambda db: fix_time_zone(db, settings.time_zone))
        judge = LlmJudge(Backend(transport, settings), settings)

        async def handle(raw: bytes) -> None:
            now = datetime.now(UTC)
            event = decode(Delivery(raw, "", now), settings.limits)
            credited = await attribute(event, judge, settings.policy, now)
            posting = Posting(credited, event.content)
            await database.persist_directly(lambda db: post(db, [posting], settings.time_zone))
            await results.send(key=event.id, value=Attribution.of(credited).model_dump_json())

        @app.agent(app.topic(settings.kafka_topic), concurrency=concurrency)
        async def answers(stream: AsyncIterable[bytes]) -> None:
            async for raw in stream:
                await handle(raw)

        await app.start()
        await app.wait_until_stopped()


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), sys.argv[2]))
