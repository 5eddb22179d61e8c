"""The ledger's tables. The migrations create them, with the triggers that guard them."""

from worker.ledger.tables.columns import metadata
from worker.ledger.tables.operating import parked, sessions, tokens
from worker.ledger.tables.posted import (
    answer_texts,
    answers,
    attributions,
    calendar,
    content_ids,
    entries,
    moves,
    postings,
    source_credits,
)
from worker.ledger.tables.settled import (
    closings,
    matches,
    pools,
    providers,
    registry_changes,
    seals,
    statements,
)
from worker.ledger.tables.summed import account_sums, day_sums, month_sums, url_sums, usage_sums

__all__ = [
    "REVISION",
    "account_sums",
    "answer_texts",
    "answers",
    "attributions",
    "calendar",
    "closings",
    "content_ids",
    "day_sums",
    "entries",
    "matches",
    "metadata",
    "month_sums",
    "moves",
    "parked",
    "pools",
    "postings",
    "providers",
    "registry_changes",
    "seals",
    "sessions",
    "source_credits",
    "statements",
    "tokens",
    "url_sums",
    "usage_sums",
]

# The newest migration. A process refuses a database that is at any other.
REVISION = "0005"
