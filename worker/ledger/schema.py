"""Bringing a database to this version's tables, and refusing one that is at another."""

from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, func, select, text
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Halt
from worker.ledger.tables import REVISION, calendar

_MIGRATION_LOCK = 0x6D61_7873_6861_706C
# Inside the package in a wheel, and beside it in a checkout.
_FOLDERS = (Path(__file__).parent / "migrations", Path(__file__).parents[2] / "migrations")


async def migrate(connection: AsyncConnection) -> None:
    if await _revision(connection) != REVISION:
        # Several processes may start at once; the later ones find nothing left to do.
        await lock_schema(connection)
        await connection.run_sync(_upgrade)


async def lock_schema(connection: AsyncConnection) -> None:
    """Until the transaction ends, nobody else migrates or grants."""
    await connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))


async def require_current(connection: AsyncConnection) -> None:
    if await _revision(connection) != REVISION:
        raise Halt("the database does not have this version's tables; run `maxshapley migrate`")


async def adopt_time_zone(connection: AsyncConnection, zone: ZoneInfo) -> ZoneInfo:
    """The ledger's zone, which the first process to write sets for good."""
    await connection.execute(insert(calendar).values(time_zone=zone.key).on_conflict_do_nothing())
    return await time_zone(connection)


async def fix_time_zone(connection: AsyncConnection, zone: ZoneInfo) -> None:
    """A worker with another zone would put answers in other months."""
    fixed = await adopt_time_zone(connection, zone)
    if fixed.key != zone.key:
        raise Halt(f"this ledger counts months in {fixed}, but MAXSHAPLEY_TIME_ZONE is {zone}")


async def time_zone(connection: AsyncConnection) -> ZoneInfo:
    return ZoneInfo(await connection.scalar(select(calendar.c.time_zone)) or "UTC")


async def _revision(connection: AsyncConnection) -> str | None:
    if await connection.scalar(text("SELECT to_regclass('alembic_version')")) is None:
        return None
    revision: str | None = await connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision and not (revision.isdigit() and revision <= REVISION):
        raise Halt(f"the database is at revision {revision}, which this version does not know")
    return revision


def _upgrade(connection: Connection) -> None:
    # Alembic is slow to import, and most runs have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = next(folder for folder in _FOLDERS if folder.is_dir())
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(config, "head")
