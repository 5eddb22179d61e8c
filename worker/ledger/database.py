"""Connections and transactions, with PostgreSQL's errors sorted into our three kinds."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar

import asyncpg
from sqlalchemy import exc, text
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from worker.errors import Failed, Halt, Retry
from worker.retry import until_done

T = TypeVar("T")

# asyncpg's own connection, for where SQLAlchemy would take most of the time.
Driver = Any

_CONNECTIONS, _DIRECT_CONNECTIONS = 8, 6
_CONNECT_TIMEOUT_S, _CLOSE_TIMEOUT_S = 10, 2
_TRANSACTION_TIMEOUT_S = 60
# SQLSTATE: connection, rollback, resources, shutdown, I/O, a held lock, a server now read-only.
_PASSING = ("08", "40", "53", "57", "58", "55P03", "25006", "25P03")
# SQLSTATE: bad data, a broken constraint, a value past a limit.
_EVENTS_FAULT = ("22", "23", "54")

# Set for each transaction, since a pooler keeps no session state.
_COMMON = """
    SELECT
        -- An offset advances or money is sent after the commit, so the commit must be on disk.
        CASE WHEN current_setting('synchronous_commit') = 'off'
            THEN set_config('synchronous_commit', 'on', true) END,
        set_config('jit', 'off', true),
"""
_PREPARE = f"""{_COMMON}
        -- A plan made while a table was small would go on scanning it as it grows.
        set_config('enable_seqscan', 'off', true),
        -- A frozen worker must not hold locks that its successor waits for.
        set_config('idle_in_transaction_session_timeout', '30s', true)
"""
_PREPARE_LONG = text(f"""{_COMMON}
        set_config('plan_cache_mode', 'force_custom_plan', true),
        set_config('work_mem', '32MB', true)
""")
_ONE_MOMENT = text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")


class Database:
    def __init__(self, locate: Callable[[], str]) -> None:
        """`locate` gives the URL. It is asked for each new connection, and may block."""
        self.locate = locate
        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=self._connect,
            isolation_level="READ COMMITTED",
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_timeout=None,
            hide_parameters=True,
        )
        self._drivers = asyncio.Semaphore(_DIRECT_CONNECTIONS)
        self._idle: list[Driver] = []

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().terminate()
        await self._engine.dispose()

    async def persist(self, work: Callable[[AsyncConnection], Awaitable[T]]) -> T:
        """Commit a short transaction, however many attempts that takes.

        A commit whose answer was lost is run again, so `work` must be safe to repeat.
        """

        async def attempt() -> T:
            with _sorted_errors():
                async with asyncio.timeout(_TRANSACTION_TIMEOUT_S), self._begin() as connection:
                    await connection.exec_driver_sql(_PREPARE)
                    return await work(connection)

        return await until_done("database", attempt)

    async def persist_directly(self, work: Callable[[Driver], Awaitable[T]]) -> T:
        """As `persist`, for work that is a single statement, and so commits by itself."""
        return await until_done("database", lambda: self._directly(work))

    async def fetch(self, query: str, *arguments: object) -> list[Any]:
        """One attempt at one short read. With no transaction, it takes a single round trip."""
        rows: list[Any] = await self._directly(lambda driver: driver.fetch(query, *arguments))
        return rows

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncConnection]:
        """One attempt, with no deadline."""
        with _sorted_errors():
            async with self._begin() as connection:
                await connection.execute(_PREPARE_LONG)
                yield connection

    @asynccontextmanager
    async def snapshot(self, moment: str | None = None) -> AsyncIterator[AsyncConnection]:
        """Reads that all see one moment, while workers go on posting: now, or from `moment_of`."""
        with _sorted_errors():
            async with self._begin() as connection:
                await connection.execute(_ONE_MOMENT)
                if moment:
                    await connection.exec_driver_sql(f"SET TRANSACTION SNAPSHOT '{moment}'")
                await connection.execute(_PREPARE_LONG)
                yield connection

    async def _directly(self, work: Callable[[Driver], Awaitable[T]]) -> T:
        with _sorted_errors():
            async with asyncio.timeout(_TRANSACTION_TIMEOUT_S), self._drivers:
                self._idle = [driver for driver in self._idle if not driver.is_closed()]
                driver = self._idle.pop() if self._idle else await self._connect()
                try:
                    result = await work(driver)
                except BaseException:
                    # This leaves a server that has failed over, and cancels a statement that
                    # waits for a lock. If the server never hears of it, the work may yet commit.
                    with suppress(Exception):
                        await driver.close(timeout=_CLOSE_TIMEOUT_S)
                    raise
                self._idle.append(driver)
                return result

    @asynccontextmanager
    async def _begin(self) -> AsyncIterator[AsyncConnection]:
        async with self._engine.connect() as connection:
            try:
                yield connection
                await connection.commit()
            except Exception:
                # After a failover the old server still answers, and takes no writes.
                await connection.invalidate()
                raise

    async def _connect(self) -> asyncpg.Connection:
        url = await asyncio.to_thread(self.locate)
        try:
            return await asyncpg.connect(url, timeout=_CONNECT_TIMEOUT_S)
        except (asyncpg.ClientConfigurationError, ssl.SSLCertVerificationError) as error:
            raise Halt(f"cannot connect with MAXSHAPLEY_DATABASE_URL: {error}") from None
        except ValueError:  # its message may quote a part of the password
            raise Halt("MAXSHAPLEY_DATABASE_URL is not a valid PostgreSQL URL") from None


async def moment_of(snapshot: AsyncConnection) -> str:
    """A name by which other connections can see what this one does, for as long as it lasts."""
    return str(await snapshot.scalar(text("SELECT pg_export_snapshot()")))


async def driver_of(connection: AsyncConnection) -> Driver:
    return (await connection.get_raw_connection()).driver_connection


@contextmanager
def _sorted_errors() -> Iterator[None]:
    try:
        yield
    except exc.DBAPIError as error:
        raise _fault_of(error.orig and (error.orig.__cause__ or error.orig)) from None
    except (
        asyncpg.PostgresError,
        asyncpg.InterfaceError,
        asyncpg.InternalClientError,
        OSError,
    ) as error:
        raise _fault_of(error) from None


def _fault_of(error: BaseException | None) -> Exception:
    state = getattr(error, "sqlstate", None)
    name = type(error).__name__
    if state is None or state.startswith(_PASSING):
        return Retry(f"cannot reach the database ({name})")
    if state.startswith(_EVENTS_FAULT):
        return Failed(f"the database refused it ({name})", str(error))
    # The first line only: the lines of detail may quote a row.
    return Halt(f"the database said: {str(error).splitlines()[0]}")
