"""Browser sessions and one-time login codes. Only hashes are stored; both end with the token."""

import hashlib
import secrets
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, delete, func, insert, select

from worker.access import Caller, find_caller
from worker.ledger.database import Database
from worker.ledger.tables import sessions, tokens

LIFETIME = timedelta(hours=12)


class Use(StrEnum):
    """Hashed with the secret, so that a link's code is never taken for a cookie."""

    COOKIE = "cookie"
    LINK = "link"


def new_secret() -> str:
    return secrets.token_urlsafe(32)


async def begin(database: Database, token_id: int, use: Use) -> str:
    secret = new_secret()
    row = {"hash": _hash(secret, use), "token_id": token_id, "expires_at": func.now() + LIFETIME}
    async with database.transaction() as connection:
        await connection.execute(delete(sessions).where(sessions.c.expires_at <= func.now()))
        await connection.execute(insert(sessions).values(row))
    return secret


async def caller_of(database: Database, secret: str) -> Caller | None:
    token_id = select(sessions.c.token_id).where(_is_live(secret, Use.COOKIE)).scalar_subquery()
    async with database.transaction() as connection:
        return await find_caller(connection, tokens.c.id == token_id)


async def end(database: Database, secret: str, use: Use) -> Caller | None:
    """Whose it was. Of two who end it at once, only one is told."""
    ending = delete(sessions).where(_is_live(secret, use)).returning(sessions.c.token_id)
    async with database.transaction() as connection:
        return await find_caller(connection, tokens.c.id == await connection.scalar(ending))


def _is_live(secret: str, use: Use) -> ColumnElement[bool]:
    return (sessions.c.hash == _hash(secret, use)) & (sessions.c.expires_at > func.now())


def _hash(secret: str, use: Use) -> bytes:
    return hashlib.sha256(f"{use} {secret}".encode(errors="replace")).digest()
