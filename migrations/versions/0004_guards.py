"""The guards read the ledger's own tables, whatever the session's search path holds."""

from alembic import op

revision = "0004"
down_revision = "0003"

# Unless it is named last, the temporary schema is searched first.
PIN = """
DO $$ DECLARE guard text; BEGIN
    FOREACH guard IN ARRAY ARRAY['require_new_posting', 'require_open_month', 'open_month'] LOOP
        EXECUTE 'ALTER FUNCTION ' || guard
            || ' SET search_path = ' || quote_ident(current_schema()) || ', pg_temp';
    END LOOP;
END $$
"""


def upgrade() -> None:
    op.execute(PIN)
