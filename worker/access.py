"""Bearer tokens, and who stands behind each. Only a token's hash is stored."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger.database import Database
from worker.ledger.tables import tokens

# Tells a scanner of secrets what it has found, and keeps a token from starting with a dash.
_PREFIX = "mxs_"
_CALLER = "SELECT id, role, provider FROM tokens WHERE hash = $1 AND revoked_at IS NULL"


class Role(StrEnum):
    OPERATOR = "operator"
    INGEST = "ingest"
    AUDITOR = "auditor"
    PROVIDER = "provider"


@dataclass(frozen=True, slots=True)
class Caller:
    token_id: int
    role: Role
    provider: str | None = None  # set for the role `provider`, and for no other

    def may_see(self, provider: str) -> bool:
        return self.role in (Role.OPERATOR, Role.AUDITOR) or self.provider == provider


@dataclass(frozen=True, slots=True)
class Issued:
    id: int
    role: str
    provider: str | None
    label: str | None
    created_at: datetime
    revoked_at: datetime | None


async def create_token(
    database: Database, role: Role, provider: str | None = None, label: str | None = None
) -> str:
    """The token, which cannot be read again."""
    if (role is Role.PROVIDER) != bool(provider):
        raise Refused("--provider goes with the role `provider`, and with no other")
    token = _PREFIX + secrets.token_urlsafe(32)
    row = {"hash": _hash(token), "role": role, "provider": provider or None, "label": label}
    async with database.transaction() as connection:
        await connection.execute(insert(tokens).values(row))
    return token


async def authenticate(database: Database, token: str) -> Caller | None:
    """Asks the database each time, so that a revoked token stops at once."""
    for token_id, role, provider in await database.fetch(_CALLER, _hash(token)):
        return Caller(token_id, Role(role), provider)
    return None


async def token_id_of(database: Database, token: str) -> int:
    async with database.transaction() as connection:
        found = await connection.execute(select(tokens.c.id).where(tokens.c.hash == _hash(token)))
        token_id: int = found.scalar_one()
        return token_id


async def find_caller(connection: AsyncConnection, which: ColumnElement[bool]) -> Caller | None:
    """Of the token that meets the condition, unless it is revoked."""
    query = select(tokens.c.id, tokens.c.role, tokens.c.provider)
    row = (await connection.execute(query.where(which, tokens.c.revoked_at.is_(None)))).first()
    return Caller(row.id, Role(row.role), row.provider) if row else None


async def list_tokens(connection: AsyncConnection) -> list[Issued]:
    query = select(*(column for column in tokens.c if column is not tokens.c.hash))
    return [Issued(*row) for row in await connection.execute(query.order_by(tokens.c.id))]


async def revoke_token(connection: AsyncConnection, which: int | str) -> int:
    """By its id, or by the token itself. Returns the id."""
    chosen = tokens.c.id == which if isinstance(which, int) else tokens.c.hash == _hash(which)
    since = func.coalesce(tokens.c.revoked_at, func.now())
    revoking = update(tokens).where(chosen).values(revoked_at=since).returning(tokens.c.id)
    token_id: int | None = await connection.scalar(revoking)
    if token_id is None:
        raise Refused("there is no such token; `maxshapley tokens list` prints the ids")
    return token_id


def _hash(token: str) -> bytes:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).digest()
