"""What holds no money: parked events, tokens and the console's sessions."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ForeignKey,
    Index,
    LargeBinary,
    Table,
    Text,
    func,
    text,
)

from worker.ledger.tables.columns import Name, Time, key, metadata, required, serial

parked = Table(
    "parked",
    metadata,
    serial(),
    required("fingerprint", LargeBinary, unique=True),
    required("raw", LargeBinary),
    required("origin", Text),
    Column("answer_id", Name),
    required("kind", Text),
    required("cause", Text),
    required("detail", Text),
    required("received_at", Time),
    required("parked_at", Time, server_default=func.now()),
    Column("resolution", Text),
    Column("resolved_at", Time),
    Column("reason", Text),
    required("headers", LargeBinary, server_default="[]"),
    Column("occurred_at", Time),
    required("erased", Boolean, server_default=text("false")),
    Index("parked_erased", "answer_id", postgresql_where="erased"),
    CheckConstraint("resolution IN ('retried', 'dismissed')", name="resolution_is_known"),
    Index("parked_unresolved", "id", postgresql_where="resolution IS NULL"),
)

tokens = Table(
    "tokens",
    metadata,
    serial(),
    required("hash", LargeBinary, unique=True),
    required("role", Text),
    Column("provider", Name),
    Column("label", Text),
    required("created_at", Time, server_default=func.now()),
    Column("revoked_at", Time),
    CheckConstraint("(role = 'provider') = (provider IS NOT NULL)", name="provider_is_named"),
)

sessions = Table(
    "sessions",
    metadata,
    key("hash", LargeBinary),
    Column("token_id", BigInteger, ForeignKey("tokens.id"), nullable=False),
    required("expires_at", Time),
)
