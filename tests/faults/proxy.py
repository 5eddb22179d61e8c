"""A TCP proxy before PostgreSQL that can keep a commit's answer from the worker.

A trigger has the server announce each transaction that posts. So the proxy reads only the server's
side of the wire, and does not depend on the SQL by which a worker posts.
"""

import asyncio
import re
from contextlib import suppress

ANNOUNCE_POSTINGS = """
    CREATE FUNCTION announce_posting() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE answers bigint := (SELECT count(*) FROM added);
    BEGIN
        IF answers > 0 THEN
            RAISE NOTICE 'transaction % posts %', pg_current_xact_id(), answers;
        END IF;
        RETURN NULL;
    END $$;
    CREATE TRIGGER announce_posting AFTER INSERT ON postings REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION announce_posting()
"""
_ANNOUNCEMENT = re.compile(rb"transaction (\d+) posts (\d+)")
_NOTICE = b"N"
_READY_AND_IDLE = b"Z\0\0\0\5I"
_CHUNK_BYTES = 2**16


class Proxy:
    def __init__(self, postgres):
        self.posted = 0  # roughly: it only paces the run
        self._postgres = postgres
        self._cut = None
        self._links = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for link in self._links:
            link.cancel()
        await asyncio.gather(*self._links, return_exceptions=True)

    def cut_next(self):
        """A future of the id of the transaction whose end its worker never heard of."""
        self._cut = asyncio.get_running_loop().create_future()
        return self._cut

    def _accept(self, from_worker, to_worker):
        link = asyncio.create_task(self._link(from_worker, to_worker))
        self._links.add(link)
        link.add_done_callback(self._links.discard)

    async def _link(self, from_worker, to_worker):
        try:
            with suppress(OSError):
                from_server, to_server = await asyncio.open_unix_connection(self._postgres.socket)
                requests = asyncio.create_task(_copy(from_worker, to_server))
                try:
                    await self._answer(from_server, to_worker)
                finally:
                    requests.cancel()
                    to_server.close()
        finally:
            to_worker.close()

    async def _answer(self, from_server, to_worker):
        rest, transaction, answers = b"", None, 0
        while chunk := await from_server.read(_CHUNK_BYTES):
            messages, rest = _messages(rest + chunk)
            for message in messages:
                if message.startswith(_NOTICE) and (found := _ANNOUNCEMENT.search(message)):
                    transaction, answers = int(found[1]), int(found[2])
                elif message == _READY_AND_IDLE and transaction:
                    self.posted += answers
                    if self._cut and not self._cut.done():
                        self._cut.set_result(transaction)
                        return
                    transaction = None
            to_worker.write(b"".join(messages))
            await to_worker.drain()


async def _copy(reader, writer):
    with suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
    writer.close()


def _messages(data):
    """The whole ones, and what is left. Each is a letter, and a length that counts itself."""
    messages, start = [], 0
    while start + 5 <= len(data):
        end = start + 1 + int.from_bytes(data[start + 1 : start + 5])
        if end > len(data):
            break
        messages.append(data[start:end])
        start = end
    return messages, data[start:]
