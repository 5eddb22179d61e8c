"""The plain values that pass between the stream, the judge, the credit and the ledger."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple

# Credits and money are whole numbers of billionths.
DECIMALS = 9
UNIT: int = 10**DECIMALS
# Support is a whole number from 0 to FULL_SUPPORT, so that every machine recomputes it alike.
FULL_SUPPORT = 10_000

# Where a passage starts and ends in its source's text, in Unicode code points.
Span = tuple[int, int]


def decimal_text(units: int) -> str:
    """Billionths as a plain decimal with no trailing zeros."""
    whole, part = divmod(abs(units), UNIT)
    return f"{'-' * (units < 0)}{whole}.{part:0{DECIMALS}}".rstrip("0").rstrip(".")


def units_of(text: str) -> int:
    """The inverse of `decimal_text`. Raises ValueError."""
    whole, _, part = text.partition(".")
    if len(part) > DECIMALS:
        raise ValueError(f"more than {DECIMALS} decimals")
    return int(whole + part.ljust(DECIMALS, "0"))


@dataclass(frozen=True, slots=True)
class Delivery:
    """One event's bytes, as they arrived."""

    raw: bytes
    origin: str  # names the line or the offset
    received_at: datetime
    fault: str | None = None  # why the reader could not take the event whole
    # What came beside the bytes and bears on their meaning, such as a Kafka key. Parked with them.
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(slots=True)
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, slots=True)
class JudgeId:
    name: str
    version: str  # changes whenever the same answer could be scored otherwise


@dataclass(frozen=True, slots=True)
class Judgement:
    """`scores` and `evidence` hold a row for each source and a column for each key point."""

    key_points: list[str]
    weights: list[int]  # positive; only their proportions count
    scores: list[list[int]]
    evidence: list[list[Span | None]]  # None where the score is 0
    usage: Usage = field(default_factory=Usage)


class Kind(StrEnum):
    PROVIDER = "provider"
    UNCLAIMED = "unclaimed"  # a domain that earns, but is held until someone claims it
    UNIDENTIFIED = "unidentified"
    OPERATOR = "operator"  # keeps what no source supports
    FUNDING = "funding"  # the other side of every answer's entries
    PAYOUT = "payout"  # exported, and not yet marked paid or failed


class Account(NamedTuple):
    kind: Kind
    name: str = ""


FUNDING = Account(Kind.FUNDING)
OPERATOR = Account(Kind.OPERATOR)


class Act(StrEnum):
    """The kind of a posting."""

    ANSWER = "answer"
    REJUDGEMENT = "rejudgement"
    RETRACTION = "retraction"  # takes back the judgement that a rejudgement replaces
    REVERSAL = "reversal"
    CLAIM = "claim"
    ADJUSTMENT = "adjustment"
    POOL = "pool"
    CLOSING = "closing"
    EXPORT = "export"  # says that a month's payouts have been made
    PAYOUT = "payout"
    PAID = "paid"
    RETURNED = "returned"


# The postings that hold scores.
JUDGED = (Act.ANSWER, Act.REJUDGEMENT)
# In a move, the position that stands for the part of an answer that no source earned.
UNEARNED = -1


@dataclass(frozen=True, slots=True)
class Policy:
    unsupported: Literal["keep", "redistribute"] = "keep"
    # Relative worth of the best score, the second best, and so on.
    corroboration: tuple[int, ...] = (1,)


@dataclass(slots=True)  # not frozen, which takes three times as long to make
class Contribution:
    """One source, with all that its credit depends on."""

    source_id: str
    url: str | None
    digest: bytes  # of the text; settles ties whatever the sources' order
    account: Account
    player: int  # sources with the same number are one player
    scores: list[int]
    evidence: list[Span | None]


@dataclass(frozen=True, slots=True)
class Split:
    """Each source's part of one credit and of the revenue. The rest stays with the operator."""

    credits: list[int]
    amounts: list[int]
    unsupported: int  # in credits, before any redistribution


@dataclass(frozen=True, slots=True)
class Credited:
    """An answer, judged and split: what the ledger posts, and gives back."""

    answer_id: str
    content_hash: bytes
    occurred_at: datetime
    revenue: int
    currency: str | None
    judge: JudgeId
    usage: Usage
    policy: Policy
    key_points: list[str]
    weights: list[int]
    contributions: list[Contribution]
    split: Split


@dataclass(slots=True)  # not frozen, which takes three times as long to make
class Entry:
    account: Account
    credits: int
    amount: int
    currency: str | None
