"""Answers are posted by one call, which also keeps a text from being paid under two ids."""

from alembic import op

revision = "0005"
down_revision = "0004"

# As the tables' rows, but with money as text and arrays as JSON.
SENT_SOURCE = """
CREATE TYPE sent_source AS (
    posting_id bigint, position integer, source_id text, url text, digest bytea,
    account_kind text, account text, player integer, scores text, evidence text,
    credits bigint, amount text
)
"""
SENT_ENTRY = """
CREATE TYPE sent_entry AS (
    posting_id bigint, account_kind text, account text, credits bigint, amount text, currency text
)
"""

# A row's `posting_id` is a place in `numbers`. Where that holds null, the row is left out.
ADD_JUDGEMENTS = """
CREATE PROCEDURE add_judgements(
    numbers bigint[], new_attributions attributions[], new_texts answer_texts[],
    new_sources sent_source[], new_entries sent_entry[]
) LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO attributions
    SELECT numbers[posting_id], judge_name, judge_version, unsupported_policy, corroboration,
        weights, unsupported, requests, input_tokens, output_tokens
    FROM unnest(new_attributions) WHERE numbers[posting_id] IS NOT NULL;

    -- Text that was erased while its event was parked must not come back with a redelivery.
    INSERT INTO answer_texts
    SELECT numbers[posting_id], key_points, event, occurred_at FROM unnest(new_texts) AS texts
    WHERE numbers[posting_id] IS NOT NULL AND NOT EXISTS (
        SELECT FROM parked WHERE erased AND answer_id = (
            -- With the kind as a condition, a plan could read all of `answer_is_posted_once`.
            SELECT CASE kind WHEN 'answer' THEN answer_id END
            FROM postings WHERE id = numbers[texts.posting_id]
        ) OFFSET 0
    );

    INSERT INTO source_credits
    SELECT numbers[posting_id], position, source_id, url, digest, account_kind, account, player,
        translate(scores, '[]', '{}')::smallint[], translate(evidence, '[]', '{}')::integer[],
        credits, amount::numeric
    FROM unnest(new_sources) WHERE numbers[posting_id] IS NOT NULL;

    INSERT INTO entries
    SELECT numbers[posting_id], account_kind, account, credits, amount::numeric, currency
    FROM unnest(new_entries) WHERE numbers[posting_id] IS NOT NULL;
END $$
"""

# `months` and `contents` go with `new_answers` by place. `posted` names the ids that this call
# posted. Any other stands already, or is a twin: its text stands under its hash and it has a key,
# or the other way round.
POST_ANSWERS = """
CREATE PROCEDURE post_answers(
    new_answers answers[], months date[], contents text[],
    new_attributions attributions[], new_texts answer_texts[],
    new_sources sent_source[], new_entries sent_entry[], OUT posted text[]
) LANGUAGE plpgsql AS $$
DECLARE
    wanted date[];
    opened date[];
    numbers bigint[];  -- each answer's posting; null if it is left out
    twins text[] := '{}';
    has_contents boolean := cardinality(array_remove(contents, NULL)) > 0;
BEGIN
    -- Each statement below must see what was committed while it waited for a lock.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    PERFORM
        -- An offset advances after the commit, so the commit must be on disk.
        CASE WHEN current_setting('synchronous_commit') = 'off'
            THEN set_config('synchronous_commit', 'on', true) END,
        -- One plan for every batch, which does not scan a table that was small when it was made.
        set_config('plan_cache_mode', 'force_generic_plan', true),
        set_config('enable_seqscan', 'off', true),
        set_config('jit', 'off', true);

    -- Months, contents and ids are each locked in sorted order, so no two calls deadlock.
    -- Months come first: to wait for a closing inside an insert would hold up its seal.
    SELECT array_agg(month), array_agg(open_month(month)) INTO wanted, opened
    FROM (SELECT DISTINCT unnest(months) AS month ORDER BY 1) AS named;
    IF has_contents THEN
        PERFORM pg_advisory_xact_lock(1835104371, key)
        FROM (SELECT DISTINCT hashtext(unnest(contents)) AS key ORDER BY 1) AS named;
        SELECT coalesce(array_agg(id), '{}') INTO twins FROM (
            SELECT id, content, CASE
                WHEN EXISTS (SELECT FROM answers WHERE id = content OFFSET 0) THEN true
                WHEN EXISTS (SELECT FROM content_ids WHERE content_id = content OFFSET 0) THEN false
                ELSE first_value(id = content) OVER (PARTITION BY content ORDER BY ordinality)
            END AS stands_by_hash
            FROM unnest(new_answers) WITH ORDINALITY AS given,
                LATERAL (SELECT contents[ordinality] AS content) AS its
            WHERE content IS NOT NULL
                AND NOT EXISTS (SELECT FROM answers WHERE id = given.id OFFSET 0)
        ) AS routed WHERE (id = content) <> stands_by_hash;
    END IF;

    -- The primary key of `answers` decides who posts an id.
    WITH claimed AS (
        INSERT INTO answers SELECT * FROM unnest(new_answers) WHERE id <> ALL(twins) ORDER BY id
        ON CONFLICT DO NOTHING RETURNING id
    ), numbered AS (
        INSERT INTO postings (kind, answer_id, month)
        SELECT 'answer', id, opened[array_position(wanted, months[ordinality])]
        FROM unnest(new_answers) WITH ORDINALITY
        WHERE (id IN (SELECT id FROM claimed)) IS TRUE  -- hashed, and never a nested loop
        RETURNING answer_id, id
    )
    SELECT array_agg(numbered.id ORDER BY ordinality), array_remove(array_agg(answer_id), NULL)
    INTO numbers, posted
    FROM unnest(new_answers) WITH ORDINALITY AS given FULL JOIN numbered ON answer_id = given.id;

    CALL add_judgements(numbers, new_attributions, new_texts, new_sources, new_entries);

    IF has_contents THEN
        INSERT INTO content_ids
        SELECT numbers[ordinality], contents[ordinality] FROM unnest(new_answers) WITH ORDINALITY
        WHERE numbers[ordinality] IS NOT NULL AND contents[ordinality] <> id;
    END IF;
END $$
"""


def upgrade() -> None:
    for statement in (SENT_SOURCE, SENT_ENTRY, ADD_JUDGEMENTS, POST_ANSWERS):
        op.execute(statement)
