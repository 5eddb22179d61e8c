"""What a released version stored must open whole."""

from base64 import b64decode
from pathlib import Path

from alembic import command

from tests.support.books import connected
from tests.support.events import event, run
from tests.support.office import Office
from worker.app import retry_parked
from worker.audit import verify
from worker.ledger import schema
from worker.ledger.database import Database
from worker.ledger.parking import list_parked
from worker.proof.checking import check_statement
from worker.storage import open_database


async def restore(url, revision, monkeypatch, variant=""):
    database, upgrade = Database(lambda: url), command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, revision))
        async with database.transaction() as connection:
            await schema.migrate(connection)
    await database.close()
    rows = Path(__file__).with_name(f"revision_{revision}{variant}.sql").read_text()
    async with connected(url) as sql:
        await sql.execute(f"SET session_replication_role = replica; {rows}")


async def test_a_ledger_of_revision_0001_can_be_settled(
    empty_database, settings, tmp_path, monkeypatch
):
    await restore(empty_database, "0001", monkeypatch)
    async with open_database(settings(), migrate=True) as database:
        office = Office(settings(), database, tmp_path)
        audit = await verify(database)
        assert (audit.answers, audit.unsealed, audit.faults) == (3, 3, [])
        assert await office.money("JPY") == {"acme": "150", "hive.org": "150"}
        assert await run([event("1")], settings(), database) == {"duplicate": 1}
        waiting = await database.persist(list_parked)
        assert await retry_parked(waiting, settings(), database) == {"posted": 1}
        await office.register("bee,Bee,hive.org")
        await office.close("2026-01", "5 USD")
        assert await office.paid_out("2026-01") == [
            "acme 150 JPY",
            "acme 3.00 USD",
            "bee 150 JPY",
            "bee 1.00 USD",
            "birch 1.00 USD",
        ]
        assert await office.faults() == []


async def test_the_urls_of_revision_0001_show_no_login_and_none_of_the_users_words(
    empty_database, settings, tmp_path, monkeypatch
):
    await restore(empty_database, "0001", monkeypatch, "_urls")
    async with open_database(settings(), migrate=True) as database:
        office = Office(settings(), database, tmp_path)
        await office.close("2026-01")
        assert await office.faults() == []
        await office.checked("2026-01", "acme")
        printed = await office.printed("2026-01", "acme")
        shown = str([printed, *await office.evidence("2026-01", "acme")])
        assert [word for word in ("private", "secret") if word in shown] == []
        rows = await database.fetch("SELECT url FROM source_credits ORDER BY position")
        copies = [f"https://acme.example/owls/all#0000{rank}" for rank in (2, 1, 0)]
        assert [url for (url,) in rows] == [*copies, "https://acme.example/bees?id=7"]
        [(whole,)] = await database.fetch("SELECT event FROM answer_texts")
        assert b"https://me:secret@acme.example/bees?id=7#private" in whole


async def test_the_seals_and_statements_of_revision_0003_still_hold(
    empty_database, settings, tmp_path, monkeypatch
):
    await restore(empty_database, "0003", monkeypatch)
    async with open_database(settings(), migrate=True) as database:
        office = Office(settings(), database, tmp_path)
        audit = await verify(database)
        assert (audit.answers, audit.unsealed, audit.faults) == (2, 0, [])
        statement = await office.statement("2026-01", "acme")
        evidence, key = await office.evidence("2026-01", "acme"), b64decode(statement["public_key"])
        raw = await office.printed("2026-01", "acme")
        assert check_statement(raw, evidence, key) == (statement, 6)
