import pytest

from tests.support.books import everything
from tests.support.events import numbered, run
from worker.audit import verify

ONE = "(SELECT id FROM postings WHERE answer_id = 'n-1')"
TAMPERING = {
    "money moved between providers": f"""UPDATE entries SET amount = amount
        + CASE account WHEN 'acme' THEN 1 WHEN 'birch' THEN -1 ELSE 0 END
        WHERE posting_id = {ONE}""",
    "payee renamed": f"UPDATE entries SET account = upper(account) WHERE posting_id = {ONE}",
    "entries removed": f"DELETE FROM entries WHERE posting_id = {ONE}",
    "score changed": f"UPDATE source_credits SET scores = '{{5000,0}}' WHERE posting_id = {ONE}",
    "score dropped": f"UPDATE source_credits SET scores = '{{1}}' WHERE posting_id = {ONE}",
    "source's credit changed": f"UPDATE source_credits SET credits = 1 WHERE posting_id = {ONE}",
    "source removed": f"DELETE FROM source_credits WHERE position = 0 AND posting_id = {ONE}",
    "weights changed": f"UPDATE attributions SET weights = '{{1,2}}' WHERE posting_id = {ONE}",
    "weights zeroed": f"UPDATE attributions SET weights = '{{0,0}}' WHERE posting_id = {ONE}",
    "scores removed": f"DELETE FROM attributions WHERE posting_id = {ONE}",
    "revenue changed": "UPDATE answers SET revenue = 8 WHERE id = 'n-1'",
    "month changed": "UPDATE postings SET month = '2026-02-01' WHERE answer_id = 'n-1'",
    "text changed": f"UPDATE answer_texts SET event = '{{}}' WHERE posting_id = {ONE}",
    "posting removed": "DELETE FROM postings WHERE answer_id = 'n-1'",
}


@pytest.fixture(autouse=True)
async def three_answers(settings, database, sql):
    await run([numbered(n) for n in range(3)], settings(), database)
    await sql.execute("SET session_replication_role = replica")  # as a superuser could


@pytest.mark.parametrize("statement", TAMPERING.values(), ids=TAMPERING)
async def test_tampering_is_found_and_the_answer_is_named(database, sql, statement):
    assert (await verify(database)).faults == []
    await sql.execute(statement)
    faults = (await verify(database)).faults
    assert {fault.split(":")[0] for fault in faults if fault.startswith("answer")} == {"answer n-1"}


async def test_invented_entries_are_found(database, sql):
    await sql.execute("INSERT INTO entries VALUES (99, 'provider', 'x', 5, 0, NULL)")
    assert (await verify(database)).faults == [
        "posting 99: is missing, but rows refer to it",
        "posting 99: its entries do not sum to zero",
    ]


async def test_users_text_can_be_deleted_and_the_money_holds(settings, database, sql):
    assert "Owl" in await everything(sql)
    await sql.execute("RESET session_replication_role; DELETE FROM answer_texts")
    assert "Owl" not in await everything(sql)
    audit = await verify(database)
    assert (audit.answers, audit.entries, audit.faults) == (3, 9, [])
    assert await run([numbered(1)], settings(), database) == {"duplicate": 1}
