"""The registry, closed months, corrections, seals, and the sums that are kept with the seals."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from alembic import op
from pydantic_core import from_json
from sqlalchemy import text

from worker.credit.payees import public_url

revision = "0002"
down_revision = "0001"

TABLES = """
ALTER TABLE postings ADD earned_in date;
CREATE INDEX corrections_of_an_answer ON postings (answer_id)
    WHERE kind <> 'answer' AND answer_id IS NOT NULL;
CREATE INDEX settlement_postings ON postings (kind, earned_in) WHERE answer_id IS NULL;
CREATE UNIQUE INDEX payout_ends_once ON postings (corrects, kind)
    WHERE kind IN ('paid', 'returned');
CREATE INDEX entries_of_an_account ON entries (account, account_kind, posting_id)
    WHERE account <> '';

ALTER TABLE answer_texts ADD occurred_at timestamptz;
UPDATE answer_texts SET occurred_at = answers.occurred_at
    FROM postings JOIN answers ON answers.id = answer_id WHERE postings.id = posting_id;
ALTER TABLE answer_texts ALTER occurred_at SET DEFAULT now(), ALTER occurred_at SET NOT NULL;
CREATE INDEX texts_by_age ON answer_texts (occurred_at);

ALTER TABLE parked
    ADD headers bytea NOT NULL DEFAULT '[]',
    ADD occurred_at timestamptz,
    ADD erased boolean NOT NULL DEFAULT false;
CREATE INDEX parked_erased ON parked (answer_id) WHERE erased;

CREATE TABLE moves (
    posting_id bigint,
    position integer,
    judged bigint NOT NULL,
    giver_kind text COLLATE "C" NOT NULL,
    giver text COLLATE "C" NOT NULL,
    taker_kind text COLLATE "C" NOT NULL,
    taker text COLLATE "C" NOT NULL,
    PRIMARY KEY (posting_id, position),
    CONSTRAINT a_share_is_given_once UNIQUE (judged, position, giver_kind, giver)
);
CREATE TABLE providers (
    id text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    minimum_payout numeric(38, 0) NOT NULL DEFAULT 0,
    iban text,
    account_number text,
    bic text,
    email text,
    hold text
);
CREATE TABLE matches (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    provider text COLLATE "C" NOT NULL REFERENCES providers,
    host text COLLATE "C" NOT NULL,
    path text COLLATE "C" NOT NULL,
    valid_from timestamptz,
    valid_until timestamptz
);
CREATE INDEX matches_of_a_provider ON matches (provider);
CREATE TABLE registry_changes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    changed_at timestamptz NOT NULL DEFAULT now(),
    provider text COLLATE "C" NOT NULL,
    change text NOT NULL
);
CREATE TABLE pools (
    month date PRIMARY KEY,
    amount numeric(38, 0) NOT NULL CONSTRAINT pool_is_money CHECK (amount > 0),
    currency text COLLATE "C" NOT NULL
);
CREATE TABLE seals (
    number bigint PRIMARY KEY,
    through bigint NOT NULL UNIQUE,
    hash bytea NOT NULL,
    secret bytea NOT NULL,
    posting_ids bigint[] NOT NULL,
    leaves bytea NOT NULL,
    text_sums bytea NOT NULL
);
CREATE TABLE closings (
    month date PRIMARY KEY,
    posting_id bigint NOT NULL,
    pool numeric(38, 0) NOT NULL,
    currency text COLLATE "C",
    credits numeric(38, 0) NOT NULL,
    first_seal bigint NOT NULL,
    last_seal bigint NOT NULL,
    root bytea NOT NULL,
    public_key bytea NOT NULL
);
CREATE TABLE statements (
    month date,
    account text COLLATE "C",
    account_kind text COLLATE "C",
    summary bytea COMPRESSION lz4 NOT NULL,
    signature bytea NOT NULL,
    PRIMARY KEY (month, account, account_kind)
);

CREATE TABLE account_sums (
    account text COLLATE "C",
    account_kind text COLLATE "C",
    currency text COLLATE "C",
    credits numeric(38, 0) NOT NULL,
    amount numeric(38, 0) NOT NULL,
    PRIMARY KEY (account, account_kind, currency)
) WITH (fillfactor = 50);
CREATE TABLE month_sums (
    account text COLLATE "C",
    account_kind text COLLATE "C",
    month date,
    earned_in date,
    kind text COLLATE "C",
    currency text COLLATE "C",
    credits numeric(38, 0) NOT NULL,
    amount numeric(38, 0) NOT NULL,
    postings bigint NOT NULL,
    first_posting bigint NOT NULL,
    PRIMARY KEY (account, account_kind, month, earned_in, kind, currency)
) WITH (fillfactor = 70);
CREATE INDEX month_sums_by_month ON month_sums (month);
CREATE TABLE day_sums (
    account text COLLATE "C",
    account_kind text COLLATE "C",
    day date,
    currency text COLLATE "C",
    credits numeric(38, 0) NOT NULL,
    amount numeric(38, 0) NOT NULL,
    PRIMARY KEY (account, account_kind, day, currency)
) WITH (fillfactor = 80);
CREATE TABLE url_sums (
    account text COLLATE "C",
    account_kind text COLLATE "C",
    month date,
    url_key bytea,
    currency text COLLATE "C",
    credits numeric(38, 0) NOT NULL,
    amount numeric(38, 0) NOT NULL,
    url text COLLATE "C" NOT NULL,
    PRIMARY KEY (account, account_kind, month, url_key, currency)
) WITH (fillfactor = 90);
CREATE TABLE usage_sums (
    day date,
    judge text COLLATE "C",
    judgements bigint NOT NULL,
    requests bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    PRIMARY KEY (day, judge)
) WITH (fillfactor = 50)
"""

# Posting holds a month's lock shared, and closing holds it alone. So a posting either commits
# before the month is summed, or waits, sees that it is closed, and goes on to the next.
FUNCTIONS = (
    """
    month_lock(month date) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
        SELECT 7881691144667004928 + (month - date '2000-01-01')
    $$""",
    """
    open_month(wanted date) RETURNS date LANGUAGE plpgsql AS $$ BEGIN LOOP
        wanted := greatest(wanted, (SELECT max(month) + interval '1 month' FROM closings)::date);
        PERFORM pg_advisory_xact_lock_shared(month_lock(wanted));
        IF NOT EXISTS (SELECT FROM closings WHERE month >= wanted) THEN RETURN wanted; END IF;
    END LOOP; END $$""",
    """
    require_open_month() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF EXISTS (
            SELECT FROM (SELECT DISTINCT month FROM added OFFSET 0) AS named
            WHERE open_month(month) <> month
        ) THEN
            RAISE check_violation USING MESSAGE = 'a closed month never changes';
        END IF;
        RETURN NULL;
    END $$""",
)

CHANGES = "BEFORE UPDATE OR DELETE OR TRUNCATE ON {}"
ADDITIONS = "AFTER INSERT ON {} REFERENCING NEW TABLE AS added"
GUARDS = {
    "refuse_change": (CHANGES, ["moves", "registry_changes", "seals", "closings", "statements"]),
    "require_new_posting": (ADDITIONS, ["moves", "closings"]),
    "require_open_month": (ADDITIONS, ["postings"]),
}

ANSWERS_WITH_PARAMETERS = text("""
    SELECT posting_id, event FROM answer_texts AS texts WHERE posting_id > :after AND EXISTS (
        SELECT FROM source_credits WHERE posting_id = texts.posting_id AND url ~ '[?#@]'
    ) ORDER BY posting_id LIMIT 100
""")
THEIR_SOURCES = text("""
    SELECT posting_id, account_kind, account, digest, url, source_id, position
    FROM source_credits WHERE posting_id = ANY(:ids) AND url <> '' ORDER BY 1, 2, 3, 4
""")
NEW_URL = text("UPDATE source_credits SET url = :url WHERE posting_id = :id AND position = :at")


def upgrade() -> None:
    clean_urls()
    for statement in TABLES.split(";"):
        op.execute(statement)
    for function in FUNCTIONS:
        op.execute(f"CREATE FUNCTION {function}")
    for name, (when, tables) in GUARDS.items():
        for table in tables:
            op.execute(
                f"CREATE TRIGGER {name} {when.format(table)}"
                f" FOR EACH STATEMENT EXECUTE FUNCTION {name}()"
            )


def clean_urls() -> None:
    """Providers see their URLs from now on. Each stays whole in its event."""
    connection, after = op.get_bind(), 0
    op.execute("ALTER TABLE source_credits DISABLE TRIGGER refuse_change")
    while events := connection.execute(ANSWERS_WITH_PARAMETERS, {"after": after}).all():
        queries = {posting_id: from_json(event)["query"] for posting_id, event in events}
        sources = connection.execute(THEIR_SOURCES, {"ids": list(queries)})
        if changes := [
            change
            for (posting_id, *_), copies in groupby(sources, key=lambda source: source[:4])
            for change in changed_urls(list(copies), queries[posting_id])
        ]:
            connection.execute(NEW_URL, changes)
        after = max(queries)
    op.execute("ALTER TABLE source_credits ENABLE TRIGGER refuse_change")


def changed_urls(copies: Sequence[Any], query: str) -> Iterator[dict[str, object]]:
    """Among one account's sources with one text, the URLs' order settled an odd billionth."""
    copies = sorted(copies, key=lambda source: (source.url, source.source_id))
    urls = [public_url(source.url, query) for source in copies]
    order = [(url, source.source_id) for url, source in zip(urls, copies, strict=True)]
    if order != sorted(order) or "" in urls:
        urls = [f"{urls[0]}#{rank:05}" for rank in range(len(urls))]
    for source, url in zip(copies, urls, strict=True):
        if url != source.url:
            yield {"url": url, "id": source.posting_id, "at": source.position}
