"""What each database role may do. The tables' owner only migrates, backs up and restores."""

from collections.abc import Iterator

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Halt
from worker.ledger.schema import lock_schema
from worker.ledger.tables import metadata

Grants = dict[str, list[str]]  # tables, by privilege

_POSTINGS = ["answers", "postings", "entries", "attributions", "source_credits", "content_ids"]
_SUMS = ["account_sums", "month_sums", "day_sums", "url_sums", "usage_sums"]
_WORKED_ON = ["calendar", *_POSTINGS, "answer_texts", "parked", "seals", *_SUMS]
_SETTLED = ["moves", "matches", "registry_changes", "closings"]
# With payees' bank accounts and signed statements, which a worker has no use for.
_PAYABLE = ["providers", "pools", "statements"]

_AUDITOR: Grants = {"SELECT": ["alembic_version", *_WORKED_ON, *_SETTLED, *_PAYABLE]}
_WORKER: Grants = {
    "SELECT": ["alembic_version", *_WORKED_ON, *_SETTLED],
    "INSERT": _WORKED_ON,
    # Sealing adds to the sums, and `verify` recounts them.
    "UPDATE": _SUMS,
    # An event that fails again gets the newest cause.
    "UPDATE (kind, cause, detail, resolution)": ["parked"],
    # Text is erased when it has grown too old.
    "UPDATE (raw, headers, erased)": ["parked"],
    "DELETE": ["answer_texts"],
}
_RESOLVING: Grants = {"UPDATE (resolved_at, reason)": ["parked"]}
_SIGNING_IN: Grants = {
    "SELECT": ["tokens", "sessions"],
    "INSERT": ["sessions"],
    "DELETE": ["sessions"],
}
_SETTLING: Grants = {
    "INSERT": [*_SETTLED, *_PAYABLE],
    "UPDATE": ["providers"],
    "DELETE": ["matches", "pools"],
    # Erasure names the answer of an event that could not be decoded.
    "UPDATE (answer_id)": ["parked"],
}
_ISSUING: Grants = {"SELECT": ["tokens"], "INSERT": ["tokens"], "UPDATE (revoked_at)": ["tokens"]}

# A role is named for the tables' owner and its duty, such as `maxshapley_worker`.
_DUTIES: dict[str, list[Grants]] = {
    "worker": [_WORKER],
    "server": [_AUDITOR, _WORKER, _RESOLVING, _SIGNING_IN],
    "operator": [_AUDITOR, _WORKER, _RESOLVING, _SETTLING, _ISSUING],
    "auditor": [_AUDITOR],
}

_ROLE = text("""
    SELECT rolname, quote_ident(rolname), CASE
        WHEN pg_has_role(pg_roles.oid, relowner, 'MEMBER') THEN 'has the rights of the owner'
        -- The triggers would read a table of its own in place of the ledger's.
        WHEN has_database_privilege(pg_roles.oid, current_database(), 'CREATE, TEMPORARY')
            OR has_schema_privilege(pg_roles.oid, relnamespace, 'CREATE')
            THEN 'may create tables, schemas or temporary tables in this database'
    END
    FROM pg_class JOIN pg_roles ON rolname = pg_get_userbyid(relowner) || '_' || :duty
    WHERE pg_class.oid = 'postings'::regclass
""")
_IS_OWNER = text(
    "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'postings'::regclass"
)


async def grant(connection: AsyncConnection) -> list[str]:
    """Set the privileges of the roles that exist to those of their duty. Returns their names."""
    # Two grants on one table at once would fail.
    await lock_schema(connection)
    found = {}
    for duty in _DUTIES:
        for name, quoted, excess in await connection.execute(_ROLE, {"duty": duty}):
            if excess:
                raise Halt(f"the role {name} {excess}; deploy/roles.sql makes one that is safe")
            found[name] = list(_statements(duty, quoted))
    # To another role that holds some privilege, PostgreSQL only gives a warning.
    if found and not await connection.scalar(_IS_OWNER):
        raise Halt("only the owner of the tables can migrate; set its MAXSHAPLEY_DATABASE_URL")
    for statements in found.values():
        for statement in statements:
            await connection.exec_driver_sql(statement)
    return list(found)


def _statements(duty: str, role: str) -> Iterator[str]:
    yield f"REVOKE ALL ON alembic_version, {', '.join(metadata.tables)} FROM {role}"
    for grants in _DUTIES[duty]:
        for privilege, tables in grants.items():
            yield f"GRANT {privilege} ON {', '.join(tables)} TO {role}"
