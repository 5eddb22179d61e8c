"""The pipeline waits out an outage for as long as it lasts. A request must not."""

import asyncio
from collections.abc import Callable

from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Deadline:
    """Cancels a request whose response has not begun in time, and has `when_late` answer it."""

    def __init__(
        self, app: ASGIApp, timeout_s: float, when_late: Callable[[Scope], ASGIApp]
    ) -> None:
        self._app = app
        self._timeout_s = timeout_s
        self._when_late = when_late

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        begun = late = False

        async def send_in_time(message: Message) -> None:
            nonlocal begun
            if not late:
                begun = True
                await send(message)

        # In a task, because letting go of a frozen connection can itself take long.
        work = asyncio.ensure_future(self._app(scope, receive, send_in_time))
        try:
            await asyncio.wait([work], timeout=self._timeout_s)
            if begun or work.done():
                await work
                return
            late = True
        finally:
            work.cancel()
        await self._when_late(scope)(scope, receive, send)
