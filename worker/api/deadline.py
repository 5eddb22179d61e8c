"""The pipeline waits out an outage for as long as it lasts. A request must not."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from worker.api.problems import problem


class Deadline:
    """Answers 504 for a request whose response has not begun in time, and cancels its work."""

    def __init__(self, app: ASGIApp, timeout_s: float) -> None:
        self._app = app
        self._timeout_s = timeout_s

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
        detail = (
            f"not finished in {self._timeout_s:g} s: the judge, Kafka or the database is slow or"
            " down. It may have taken effect, and sending the same again is safe"
        )
        await problem(504, detail)(scope, receive, send)
