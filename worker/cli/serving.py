"""`serve`: its parts, in the order in which they start."""

import asyncio
import gc
from contextlib import AsyncExitStack

from worker.api.server import listen, serving, url_of
from worker.api.services import open_services
from worker.health import serve_health
from worker.settings import Settings
from worker.storage import open_database
from worker.telemetry import log


async def run_server(settings: Settings, host: str, port: int) -> None:
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(settings, patient=True))
        listener = stack.enter_context(listen(host, port))
        if settings.metrics_port:
            await stack.enter_async_context(
                serve_health(settings.metrics_host, settings.metrics_port, lambda: None)
            )
        services = await stack.enter_async_context(open_services(settings, database))
        server = await stack.enter_async_context(serving(services, listener))
        services.warm_up()
        # A request waits through each collection, so keep them short: young objects, and often.
        gc.freeze()
        gc.set_threshold(2000, 20, 100)
        log.info("serving", url=url_of(listener))
        await asyncio.shield(server)
