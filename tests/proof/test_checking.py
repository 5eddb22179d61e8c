"""What a publisher gets, and what the check of it finds."""

import json
from dataclasses import replace
from datetime import date

import pytest

from tests.support.office import SECRET
from worker.errors import Refused
from worker.ledger.journal import Draft, transfer, write
from worker.proof.checking import check_statement
from worker.proof.signing import private_key
from worker.proof.statement import COLUMNS
from worker.records import Account, Act, Kind


@pytest.fixture
async def january(office):
    await office.register("acme,<b>Acme</b>,acme.com")
    await office.answer("1", "acme.com/<i>", "rival", "rival.org/", scores=[[0.3], [0.7], [1]])
    await office.answer("2", "acme.com/b", "rival.org/", "later.org/", revenue="300 JPY")
    await office.answer("3", "acme", "rival", revenue=None)
    await office.register("acme,,later.org")
    await office.reverse("3")
    await office.adjust("acme", "-0.5")
    await office.close("2026-01", "100 USD")
    return await office.statement("2026-01", "acme"), await office.evidence("2026-01", "acme")


def leaves_of(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves_of(value[key], (*path, key))
    else:
        yield path, value


def each_change(document):
    """The document, with each of its values changed in turn."""
    for (*parents, last), value in leaves_of(document):
        changed = holder = json.loads(json.dumps(document))
        for key in parents:
            holder = holder[key]
        is_text = isinstance(value, str)
        holder[last] = (
            ("1" if value[:1] != "1" else "2") + value[1:] if is_text else (value or 0) + 1
        )
        yield json.dumps(changed).encode()


async def test_a_statement_adds_up_and_holds_no_users_text_and_no_rivals(office, january):
    statement, evidence = january
    assert [[row[name] for name in ("currency", *COLUMNS)] for row in statement["balances"]] == [
        ["JPY", "0", "200", "0", "0", "200"],
        ["USD", "0", "38.43333335", "-0.5", "0", "37.93333335"],
    ]
    assert [(page["url"], page["amount"]) for page in statement["urls"]] == [
        ("https://acme.com/b", "100"),
        ("https://later.org/", "100"),
        ("https://acme.com/<i>", "0.1"),
    ]
    forms = [await office.printed("2026-01", "acme", form) for form in ("json", "csv", "html")]
    given = b"".join([*evidence, *forms])
    assert b"rival" not in given
    assert SECRET.encode() not in given
    page = forms[-1].decode()
    assert "&lt;b&gt;Acme" in page
    assert "<i>" not in page
    reformatted = json.dumps(statement, indent=2, sort_keys=True).encode("utf-8-sig")
    assert check_statement(reformatted, evidence, office.public_key) == (statement, 7)


async def test_any_changed_value_or_missing_line_fails_the_check(office, january, tmp_path):
    statement, evidence = january
    raw, key = await office.printed("2026-01", "acme"), office.public_key
    cases = [(changed, evidence, key) for changed in each_change(statement)]
    for at, line in enumerate(evidence):
        others = [[changed] for changed in each_change(json.loads(line))]
        for instead in ([], [line, line], [b"[]"], *others):
            cases.append((raw, [*evidence[:at], *instead, *evidence[at + 1 :]], key))
    cases += [
        (raw, await office.evidence("2026-01", "rival"), key),
        (raw, evidence, private_key(tmp_path / "other.pem").public_key().public_bytes_raw()),
        (await office.printed("2026-01", "acme", "csv"), evidence, key),
        (await office.printed("2026-02", "acme"), [], key),
    ]
    assert len(cases) > 300
    for case in cases:
        with pytest.raises(Refused):
            check_statement(*case)


async def test_a_share_that_was_wrong_before_it_was_sealed_and_signed_is_found(office):
    honest = await office.judged("1", "acme", "birch")
    short = replace(honest.credited.split, amounts=[499_999_999, 500_000_001])
    await office.post(honest._replace(credited=replace(honest.credited, split=short)))
    await office.close("2026-01")
    with pytest.raises(Refused, match="line 1 does not pay the share that its scores give"):
        await office.checked("2026-01", "acme")


async def test_pool_money_that_moves_with_no_credits_is_found(office):
    await office.answer("1", "acme", "birch")
    await office.close("2026-01", "1000 USD")
    entries = transfer(*(Account(Kind.PROVIDER, name) for name in ("acme", "birch")), 10**7, "USD")
    baseless = Draft(Act.POOL, date(2026, 2, 1), date(2026, 1, 1), entries)
    await office.database.persist(lambda db: write(db, [baseless]))
    await office.close("2026-02")
    with pytest.raises(Refused, match="part of a pool"):
        await office.checked("2026-02", "acme")
    assert (await office.faults())[0].startswith("statement 2026-02 of acme: its pool money")
