"""The pool's connections, when the server or a caller gives one up."""

import asyncio

from tests.support.events import eventually


async def test_a_connection_that_the_server_has_ended_is_not_used_again(database, sql):
    [(pid,)] = await database.fetch("SELECT pg_backend_pid()")
    await sql.execute("SELECT pg_terminate_backend($1, 60000)", pid)
    await sql.execute("SELECT")  # a turn of the loop, in which the end is noticed
    assert await database.fetch("SELECT pg_backend_pid()") != [(pid,)]


async def test_a_statement_that_is_given_up_does_not_stay_waiting_on_the_server(database, sql):
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND objid = 77"
    await sql.execute("SELECT pg_advisory_lock(77)")
    fetching = asyncio.create_task(database.fetch("SELECT pg_advisory_xact_lock(77)"))
    await eventually(lambda: sql.fetchval(waiting))
    fetching.cancel()
    await eventually(lambda: sql.fetchval(f"SELECT ({waiting}) = 0"), 20)
