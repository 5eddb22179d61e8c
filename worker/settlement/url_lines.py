"""A statement's URLs. A large provider has tens of thousands, so PostgreSQL writes their JSON.

A publisher's check derives the same lines on its own, in `proof.statement.url_lines`.
"""

from datetime import date

from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.database import driver_of
from worker.ledger.sums import unsealed
from worker.ledger.tables import url_sums
from worker.records import DECIMALS, Account

# Spaced as `json.dumps` spaces the rest: a closed month's bytes must not change.
_AS_JSON = f"""
    SELECT convert_to(string_agg(concat(
        '{{"url": ', CASE url WHEN '' THEN 'null' ELSE to_json(url) END,
        ', "credits": "', trim_scale(credits * 1e-{DECIMALS}),
        '", "amount": "', trim_scale(amount * 1e-{DECIMALS}),
        '", "currency": ', CASE currency WHEN '' THEN 'null' ELSE '"' || currency || '"' END, '}}'
    ), ', ' ORDER BY credits DESC, url, currency), 'UTF8')
    FROM urls WHERE credits <> 0 OR amount <> 0
"""
_OWN = "account = $1 AND account_kind = $2 AND month = $3"
_SEALED = f"SELECT url, currency, credits, amount FROM url_sums WHERE {_OWN}"
# Few have earned since the last seal, and only those need adding up.
_CURRENT = f"""
    WITH new AS (SELECT * FROM {{unsealed}} WHERE {_OWN})
    {_SEALED} AND url_key NOT IN (SELECT url_key FROM new)
    UNION ALL
    SELECT url, currency, sum(credits), sum(amount) FROM (
        SELECT url, currency, credits, amount FROM new
        UNION ALL {_SEALED} AND url_key = ANY(ARRAY(SELECT url_key FROM new))
    ) AS parts GROUP BY url, currency
"""


async def urls_json(
    connection: AsyncConnection, month: date, account: Account, is_sealed: bool
) -> bytes:
    """An array, the largest credit first."""
    urls = _SEALED if is_sealed else _CURRENT.format(unsealed=await unsealed(connection, url_sums))
    query, driver = f"WITH urls AS ({urls}) {_AS_JSON}", await driver_of(connection)
    return b"[%b]" % (await driver.fetchval(query, account.name, account.kind, month) or b"")
