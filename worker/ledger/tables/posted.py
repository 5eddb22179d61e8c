"""What is posted. Rows are only ever added, and only users' text is deleted."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY

from worker.ledger.tables.columns import (
    Money,
    Name,
    Time,
    key,
    metadata,
    posting_key,
    required,
    serial,
)

calendar = Table(
    "calendar",
    metadata,
    Column("only_row", Boolean, primary_key=True, server_default=text("true")),
    required("time_zone", Text),
    CheckConstraint("only_row", name="calendar_has_one_row"),
)

answers = Table(
    "answers",
    metadata,
    Column("id", Name, primary_key=True),
    required("content_hash", LargeBinary),
    required("occurred_at", Time),
    required("revenue", Money),
    Column("currency", Name),
    CheckConstraint("revenue = 0 OR revenue > 0 AND currency IS NOT NULL", name="revenue_is_money"),
)

postings = Table(
    "postings",
    metadata,
    serial(),
    required("kind", Text),
    required("month", Date),
    Column("answer_id", Name, ForeignKey("answers.id")),
    Column("corrects", BigInteger, ForeignKey("postings.id")),
    Column("reason", Text),
    required("posted_at", Time, server_default=func.now()),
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
    posting_key(),
    Column("account_kind", Name, primary_key=True),
    Column("account", Name, primary_key=True),
    required("credits", Money),
    required("amount", Money),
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
    posting_key(),
    required("judge_name", Text),
    required("judge_version", Text),
    required("unsupported_policy", Text),
    required("corroboration", ARRAY(Integer)),
    required("weights", ARRAY(BigInteger)),
    required("unsupported", BigInteger),
    required("requests", BigInteger),
    required("input_tokens", BigInteger),
    required("output_tokens", BigInteger),
)

source_credits = Table(
    "source_credits",
    metadata,
    posting_key(),
    Column("position", Integer, primary_key=True),
    required("source_id", Text),
    Column("url", Text),
    required("digest", LargeBinary),
    required("account_kind", Name),
    required("account", Name),
    required("player", Integer),
    required("scores", ARRAY(SmallInteger)),
    # A start and an end for each score; 0 and 0 where there is no passage.
    required("evidence", ARRAY(Integer)),
    required("credits", BigInteger),
    required("amount", Money),
)

# One source's share of the posting `judged`, passing from one account to another.
moves = Table(
    "moves",
    metadata,
    posting_key(),
    key("position", Integer),
    required("judged", BigInteger),
    required("giver_kind", Name),
    required("giver", Name),
    required("taker_kind", Name),
    required("taker", Name),
    UniqueConstraint("judged", "position", "giver_kind", "giver", name="a_share_is_given_once"),
)

# For an answer that was named by a key or a header: the id that it would get in a file.
content_ids = Table(
    "content_ids",
    metadata,
    posting_key(),
    required("content_id", Name),
    Index("answers_by_content", "content_id"),
)

# Users' text. No money depends on it, so its rows can be deleted. JSON as bytes, to hold NUL.
answer_texts = Table(
    "answer_texts",
    metadata,
    posting_key(),
    required("key_points", LargeBinary),
    required("event", LargeBinary),
    required("occurred_at", Time, server_default=func.now()),
    Index("texts_by_age", "occurred_at"),
)
