"""The registry, pools, seals and closed months."""

from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    Column,
    Date,
    ForeignKey,
    Index,
    LargeBinary,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY

from worker.ledger.tables.columns import Money, Name, Time, key, metadata, required, serial

providers = Table(
    "providers",
    metadata,
    key("id", Name),
    required("name", Text),
    required("minimum_payout", Money, server_default="0"),
    Column("iban", Text),
    Column("account_number", Text),
    Column("bic", Text),
    Column("email", Text),
    Column("hold", Text),  # why it is not paid
)

matches = Table(
    "matches",
    metadata,
    serial(),
    Column("provider", Name, ForeignKey("providers.id"), nullable=False),
    required("host", Name),
    required("path", Name),
    Column("valid_from", Time),
    Column("valid_until", Time),
    Index("matches_of_a_provider", "provider"),
)

# Its last id is the registry's version.
registry_changes = Table(
    "registry_changes",
    metadata,
    serial(),
    required("changed_at", Time, server_default=func.now()),
    required("provider", Name),
    required("change", Text),
)

pools = Table(
    "pools",
    metadata,
    key("month", Date),
    required("amount", Money),
    required("currency", Name),
    CheckConstraint("amount > 0", name="pool_is_money"),
)

# A seal covers every posting after the last seal's, up to the id `through`.
seals = Table(
    "seals",
    metadata,
    key("number", BigInteger),
    required("through", BigInteger, unique=True),
    required("hash", LargeBinary),
    required("secret", LargeBinary),
    required("posting_ids", ARRAY(BigInteger)),
    required("leaves", LargeBinary),
    required("text_sums", LargeBinary),
)

closings = Table(
    "closings",
    metadata,
    key("month", Date),
    required("posting_id", BigInteger),
    required("pool", Money),
    Column("currency", Name),
    required("credits", Money),
    required("first_seal", BigInteger),
    required("last_seal", BigInteger),
    required("root", LargeBinary),
    required("public_key", LargeBinary),
)

statements = Table(
    "statements",
    metadata,
    key("month", Date),
    key("account", Name),
    key("account_kind", Name),
    required("summary", LargeBinary),
    required("signature", LargeBinary),
)
