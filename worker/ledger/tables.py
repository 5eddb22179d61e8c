"""The ledger's tables. The migrations create them, with the triggers that guard them."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    DateTime,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Numeric,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY

# The newest migration. A process refuses a database that is at any other.
REVISION = "0004"

metadata = MetaData()

# Byte order: the same on every server, and it outlives an upgrade of the C library.
Name = Text(collation="C")
Money = Numeric(38, 0)
Time = DateTime(timezone=True)


def _required(name: str, type_: Any, **options: Any) -> Column[Any]:
    return Column(name, type_, nullable=False, **options)


def _key(name: str, type_: Any) -> Column[Any]:
    return Column(name, type_, primary_key=True, autoincrement=False)


def _serial() -> Column[Any]:
    return Column("id", BigInteger, Identity(always=True), primary_key=True)


def _posting_id() -> Column[Any]:
    # A trigger stands in for the foreign key, and also keeps new rows off old postings.
    return _key("posting_id", BigInteger)


calendar = Table(
    "calendar",
    metadata,
    Column("only_row", Boolean, primary_key=True, server_default=text("true")),
    _required("time_zone", Text),
    CheckConstraint("only_row", name="calendar_has_one_row"),
)

answers = Table(
    "answers",
    metadata,
    Column("id", Name, primary_key=True),
    _required("content_hash", LargeBinary),
    _required("occurred_at", Time),
    _required("revenue", Money),
    Column("currency", Name),
    CheckConstraint("revenue = 0 OR revenue > 0 AND currency IS NOT NULL", name="revenue_is_money"),
)

postings = Table(
    "postings",
    metadata,
    _serial(),
    _required("kind", Text),
    _required("month", Date),
    Column("answer_id", Name, ForeignKey("answers.id")),
    Column("corrects", BigInteger, ForeignKey("postings.id")),
    Column("reason", Text),
    _required("posted_at", Time, server_default=func.now()),
    # The month whose earnings this corrects or pays, which may be closed. An answer has none.
    Column("earned_in", Date),
    CheckConstraint("extract(day FROM month) = 1", name="month_is_its_first_day"),
    CheckConstraint("kind <> 'answer' OR answer_id IS NOT NULL", name="answer_is_named"),
    CheckConstraint("corrects IS NULL OR reason IS NOT NULL", name="correction_has_a_reason"),
    Index("answer_is_posted_once", "answer_id", unique=True, postgresql_where="kind = 'answer'"),
    Index(
        "corrections_of_an_answer",
        "answer_id",
        postgresql_where="kind <> 'answer' AND answer_id IS NOT NULL",
    ),
    Index("settlement_postings", "kind", "earned_in", postgresql_where="answer_id IS NULL"),
    Index(
        "payout_ends_once",
        "corrects",
        "kind",
        unique=True,
        postgresql_where="kind IN ('paid', 'returned')",
    ),
)

entries = Table(
    "entries",
    metadata,
    _posting_id(),
    Column("account_kind", Name, primary_key=True),
    Column("account", Name, primary_key=True),
    _required("credits", Money),
    _required("amount", Money),
    Column("currency", Name),
    CheckConstraint("amount = 0 OR currency IS NOT NULL", name="amount_has_a_currency"),
    Index(
        "entries_of_an_account",
        "account",
        "account_kind",
        "posting_id",
        postgresql_where="account <> ''",
    ),
)

attributions = Table(
    "attributions",
    metadata,
    _posting_id(),
    _required("judge_name", Text),
    _required("judge_version", Text),
    _required("unsupported_policy", Text),
    _required("corroboration", ARRAY(Integer)),
    _required("weights", ARRAY(BigInteger)),
    _required("unsupported", BigInteger),
    _required("requests", BigInteger),
    _required("input_tokens", BigInteger),
    _required("output_tokens", BigInteger),
)

source_credits = Table(
    "source_credits",
    metadata,
    _posting_id(),
    Column("position", Integer, primary_key=True),
    _required("source_id", Text),
    Column("url", Text),
    _required("digest", LargeBinary),
    _required("account_kind", Name),
    _required("account", Name),
    _required("player", Integer),
    _required("scores", ARRAY(SmallInteger)),
    # A start and an end for each score; 0 and 0 where there is no passage.
    _required("evidence", ARRAY(Integer)),
    _required("credits", BigInteger),
    _required("amount", Money),
)

# Users' text. No money depends on it, so its rows can be deleted. JSON as bytes, to hold NUL.
answer_texts = Table(
    "answer_texts",
    metadata,
    _posting_id(),
    _required("key_points", LargeBinary),
    _required("event", LargeBinary),
    _required("occurred_at", Time, server_default=func.now()),
    Index("texts_by_age", "occurred_at"),
)

parked = Table(
    "parked",
    metadata,
    _serial(),
    _required("fingerprint", LargeBinary, unique=True),
    _required("raw", LargeBinary),
    _required("origin", Text),
    Column("answer_id", Name),
    _required("kind", Text),
    _required("cause", Text),
    _required("detail", Text),
    _required("received_at", Time),
    _required("parked_at", Time, server_default=func.now()),
    Column("resolution", Text),
    Column("resolved_at", Time),
    Column("reason", Text),
    _required("headers", LargeBinary, server_default="[]"),
    Column("occurred_at", Time),
    _required("erased", Boolean, server_default=text("false")),
    Index("parked_erased", "answer_id", postgresql_where="erased"),
    CheckConstraint("resolution IN ('retried', 'dismissed')", name="resolution_is_known"),
    Index("parked_unresolved", "id", postgresql_where="resolution IS NULL"),
)

# One source's share of the posting `judged`, passing from one account to another.
moves = Table(
    "moves",
    metadata,
    _posting_id(),
    _key("position", Integer),
    _required("judged", BigInteger),
    _required("giver_kind", Name),
    _required("giver", Name),
    _required("taker_kind", Name),
    _required("taker", Name),
    UniqueConstraint("judged", "position", "giver_kind", "giver", name="a_share_is_given_once"),
)

providers = Table(
    "providers",
    metadata,
    _key("id", Name),
    _required("name", Text),
    _required("minimum_payout", Money, server_default="0"),
    Column("iban", Text),
    Column("account_number", Text),
    Column("bic", Text),
    Column("email", Text),
    Column("hold", Text),  # why it is not paid
)

matches = Table(
    "matches",
    metadata,
    _serial(),
    Column("provider", Name, ForeignKey("providers.id"), nullable=False),
    _required("host", Name),
    _required("path", Name),
    Column("valid_from", Time),
    Column("valid_until", Time),
    Index("matches_of_a_provider", "provider"),
)

# Its last id is the registry's version.
registry_changes = Table(
    "registry_changes",
    metadata,
    _serial(),
    _required("changed_at", Time, server_default=func.now()),
    _required("provider", Name),
    _required("change", Text),
)

pools = Table(
    "pools",
    metadata,
    _key("month", Date),
    _required("amount", Money),
    _required("currency", Name),
    CheckConstraint("amount > 0", name="pool_is_money"),
)

# A seal covers every posting after the last seal's, up to the id `through`.
seals = Table(
    "seals",
    metadata,
    _key("number", BigInteger),
    _required("through", BigInteger, unique=True),
    _required("hash", LargeBinary),
    _required("secret", LargeBinary),
    _required("posting_ids", ARRAY(BigInteger)),
    _required("leaves", LargeBinary),
    _required("text_sums", LargeBinary),
)

closings = Table(
    "closings",
    metadata,
    _key("month", Date),
    _required("posting_id", BigInteger),
    _required("pool", Money),
    Column("currency", Name),
    _required("credits", Money),
    _required("first_seal", BigInteger),
    _required("last_seal", BigInteger),
    _required("root", LargeBinary),
    _required("public_key", LargeBinary),
)

statements = Table(
    "statements",
    metadata,
    _key("month", Date),
    _key("account", Name),
    _key("account_kind", Name),
    _required("summary", LargeBinary),
    _required("signature", LargeBinary),
)

# For an answer that was named by a key or a header: the id that it would get in a file.
content_ids = Table(
    "content_ids",
    metadata,
    _posting_id(),
    _required("content_id", Name),
    Index("answers_by_content", "content_id"),
)

tokens = Table(
    "tokens",
    metadata,
    _serial(),
    _required("hash", LargeBinary, unique=True),
    _required("role", Text),
    Column("provider", Name),
    Column("label", Text),
    _required("created_at", Time, server_default=func.now()),
    Column("revoked_at", Time),
    CheckConstraint("(role = 'provider') = (provider IS NOT NULL)", name="provider_is_named"),
)

sessions = Table(
    "sessions",
    metadata,
    _key("hash", LargeBinary),
    Column("token_id", BigInteger, ForeignKey("tokens.id"), nullable=False),
    _required("expires_at", Time),
)


def _sums(name: str, keys: dict[str, Any], *more: Any) -> Table:
    """Of the sealed postings. The currency is "" for credits without money."""
    keys = {"account": Name, "account_kind": Name, **keys, "currency": Name}
    return Table(
        name,
        metadata,
        *(_key(key, type_) for key, type_ in keys.items()),
        _required("credits", Money),
        _required("amount", Money),
        *more,
    )


account_sums = _sums("account_sums", {})
month_sums = _sums(
    "month_sums",
    {"month": Date, "earned_in": Date, "kind": Name},
    _required("postings", BigInteger),
    _required("first_posting", BigInteger),
    Index("month_sums_by_month", "month"),
)
day_sums = _sums("day_sums", {"day": Date})
# A URL may be too long for an index, so the key is its hash.
url_sums = _sums("url_sums", {"month": Date, "url_key": LargeBinary}, _required("url", Name))
usage_sums = Table(
    "usage_sums",
    metadata,
    _key("day", Date),
    _key("judge", Name),
    _required("judgements", BigInteger),
    _required("requests", BigInteger),
    _required("input_tokens", BigInteger),
    _required("output_tokens", BigInteger),
)
