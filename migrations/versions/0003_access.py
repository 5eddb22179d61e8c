"""What HTTP needs: hashed tokens and sessions, and the hashes of events that hold no id."""

from alembic import op

revision = "0003"
down_revision = "0002"

TABLES = """
CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash bytea NOT NULL UNIQUE,
    role text NOT NULL,
    provider text COLLATE "C",
    label text,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz,
    CONSTRAINT provider_is_named CHECK ((role = 'provider') = (provider IS NOT NULL))
);
CREATE TABLE sessions (
    hash bytea PRIMARY KEY,
    token_id bigint NOT NULL REFERENCES tokens,
    expires_at timestamptz NOT NULL
);
CREATE TABLE content_ids (
    posting_id bigint PRIMARY KEY,
    content_id text COLLATE "C" NOT NULL
);
CREATE INDEX answers_by_content ON content_ids (content_id)
"""


def upgrade() -> None:
    for statement in TABLES.split(";"):
        op.execute(statement)
