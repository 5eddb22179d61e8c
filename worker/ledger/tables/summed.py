"""The sums that `ledger.sums` keeps."""

from typing import Any

from sqlalchemy import BigInteger, Date, Index, LargeBinary, Table

from worker.ledger.tables.columns import Money, Name, key, metadata, required


def _sums(name: str, keys: dict[str, Any], *more: Any) -> Table:
    """Of the sealed postings. The currency is "" for credits without money."""
    keys = {"account": Name, "account_kind": Name, **keys, "currency": Name}
    return Table(
        name,
        metadata,
        *(key(column, type_) for column, type_ in keys.items()),
        required("credits", Money),
        required("amount", Money),
        *more,
    )


account_sums = _sums("account_sums", {})
month_sums = _sums(
    "month_sums",
    {"month": Date, "earned_in": Date, "kind": Name},
    required("postings", BigInteger),
    required("first_posting", BigInteger),
    Index("month_sums_by_month", "month"),
)
day_sums = _sums("day_sums", {"day": Date})
# A URL may be too long for an index, so the key is its hash.
url_sums = _sums("url_sums", {"month": Date, "url_key": LargeBinary}, required("url", Name))
usage_sums = Table(
    "usage_sums",
    metadata,
    key("day", Date),
    key("judge", Name),
    required("judgements", BigInteger),
    required("requests", BigInteger),
    required("input_tokens", BigInteger),
    required("output_tokens", BigInteger),
)
