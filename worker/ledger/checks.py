"""Checks of the ledger as a whole, in SQL that shares no arithmetic with the posting code."""

from collections.abc import AsyncIterator

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.records import UNIT

_CHECKS = {
    "answer {}: has no posting with its scores": """
        SELECT id FROM answers WHERE NOT EXISTS (
            SELECT FROM postings JOIN attributions ON posting_id = postings.id
            WHERE answer_id = answers.id AND kind = 'answer')
    """,
    "posting {}: its answer is missing": """
        SELECT id FROM postings
        WHERE answer_id IS NOT NULL
            AND NOT EXISTS (SELECT FROM answers WHERE answers.id = answer_id)
    """,
    "posting {}: has rows that its kind has not": """
        SELECT id FROM postings WHERE kind NOT IN ('answer', 'rejudgement') AND (
            EXISTS (SELECT FROM attributions WHERE posting_id = id OFFSET 0)
            OR EXISTS (SELECT FROM source_credits WHERE posting_id = id OFFSET 0)
            OR EXISTS (SELECT FROM answer_texts WHERE posting_id = id OFFSET 0))
    """,
    "posting {}: is missing, but rows refer to it": """
        SELECT DISTINCT posting_id FROM (
            SELECT DISTINCT posting_id FROM entries
            UNION ALL SELECT DISTINCT posting_id FROM source_credits
            UNION ALL SELECT posting_id FROM attributions UNION ALL SELECT posting_id FROM moves
            UNION ALL SELECT posting_id FROM answer_texts
        ) AS parts WHERE NOT EXISTS (SELECT FROM postings WHERE id = posting_id)
    """,
    "posting {}: its entries do not sum to zero": """
        SELECT DISTINCT posting_id FROM entries GROUP BY posting_id, currency
        HAVING sum(credits) <> 0 OR sum(amount) <> 0
    """,
    "answer {}: was not funded with one credit and its revenue": f"""
        SELECT answers.id FROM answers
        JOIN postings ON answer_id = answers.id AND kind = 'answer'
        LEFT JOIN entries ON posting_id = postings.id AND account_kind = 'funding'
        WHERE (credits, amount, entries.currency)
            IS DISTINCT FROM (-{UNIT}, -revenue, answers.currency)
    """,
    "answer {}: its stored event does not match its hash or its time": """
        SELECT answers.id FROM answers
        JOIN postings ON answer_id = answers.id
        JOIN answer_texts ON posting_id = postings.id
        WHERE sha256(event) <> content_hash OR answer_texts.occurred_at <> answers.occurred_at
    """,
    "posting {}: moves a share from an account that did not hold it": """
        SELECT DISTINCT moves.posting_id FROM (
            SELECT *, lag(taker_kind) OVER turns AS last_kind, lag(taker) OVER turns AS last
            FROM moves WINDOW turns AS (PARTITION BY judged, position ORDER BY posting_id)
        ) AS moves
        JOIN postings ON id = posting_id
        LEFT JOIN source_credits AS source
            ON source.posting_id = judged AND source.position = moves.position
        WHERE (giver_kind, giver, judged) IS DISTINCT FROM (
            coalesce(last_kind, account_kind, 'operator'), coalesce(last, account, ''), corrects)
    """,
    "posting {}: does not follow from the retraction of an earlier judgement": """
        SELECT id FROM postings AS new WHERE kind = 'rejudgement' AND 1 <> (
            SELECT count(*) FROM postings WHERE answer_id = new.answer_id AND kind <> 'answer'
                AND kind IN ('retraction', 'rejudgement') AND corrects = new.corrects
                AND id <> new.id)
    """,
    "posting {}: does not settle the payout that it names": """
        SELECT id FROM postings AS outcome
        WHERE answer_id IS NULL AND kind IN ('paid', 'returned') AND NOT EXISTS (
            SELECT FROM postings AS payout
            JOIN entries AS sent ON sent.posting_id = payout.id AND sent.account_kind = 'provider'
            JOIN entries AS got ON got.posting_id = outcome.id
                AND (got.amount, got.currency) = (-sent.amount, sent.currency)
            WHERE payout.id = outcome.corrects AND payout.kind = 'payout'
                AND got.account = CASE outcome.kind WHEN 'paid' THEN '' ELSE sent.account END)
    """,
    "posting {}: belongs to a closing that is not on record": """
        SELECT id FROM postings WHERE answer_id IS NULL AND CASE kind
            WHEN 'closing' THEN (id, month) NOT IN (SELECT posting_id, month FROM closings)
            WHEN 'pool' THEN earned_in NOT IN (SELECT month FROM closings WHERE pool > 0)
            WHEN 'payout' THEN earned_in > ALL (SELECT month FROM closings) END
    """,
    "closing {}: does not agree with its posting, its key, its seals or its pool": """
        SELECT to_char(month, 'YYYY-MM') FROM closings LEFT JOIN pools USING (month)
        WHERE (pool, closings.currency) IS DISTINCT FROM (coalesce(amount, 0), pools.currency)
            OR NOT EXISTS (SELECT FROM postings WHERE id = posting_id AND kind = 'closing'
                AND starts_with(reason, 'signed by ' || encode(public_key, 'hex') || ','))
            OR NOT EXISTS (SELECT FROM seals WHERE number = last_seal AND through >= posting_id)
            OR NOT EXISTS (SELECT FROM seals WHERE number = first_seal)
    """,
    "statements of {}: the month has no closing": """
        SELECT DISTINCT to_char(month, 'YYYY-MM') FROM statements
        WHERE month NOT IN (SELECT month FROM closings)
    """,
}


async def structural_faults(connection: AsyncConnection, most: int) -> AsyncIterator[str]:
    """Up to `most` faults of each kind."""
    for fault, query in _CHECKS.items():
        # Materialised, so that the limit does not tempt the planner into nested loops.
        limited = text(f"WITH found AS MATERIALIZED ({query}) SELECT * FROM found LIMIT {most:d}")
        for name in await connection.scalars(limited):
            yield fault.format(name)
