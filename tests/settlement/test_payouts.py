import csv
import io
from datetime import date
from importlib.resources import files
from xml.etree import ElementTree

import pytest
import xmlschema

from worker.errors import Refused
from worker.settlement import payouts
from worker.settlement.bank_file import bank_file
from worker.settlement.providers import Provider, set_hold
from worker.settlement.spreadsheet import csv_text

IBAN = "DE89370400440532013000"


async def test_a_thousand_small_credits_pay_their_whole_sum(office):
    await office.post(
        *[await office.judged(str(n), "acme", revenue="0.004 USD") for n in range(1000)]
    )
    await office.close("2026-01")
    assert await office.paid_out("2026-01") == ["acme 4.00 USD"]
    assert (await office.checked("2026-01", "acme"))["credits"] == "1000"


async def test_payouts_are_whole_coins_and_the_rest_carries_forward(office):
    for currency in ("USD", "JPY", "KWD"):
        await office.answer(currency, "acme", revenue=f"12.3456 {currency}")
        await office.answer(
            f"{currency} later", "acme", revenue=f"0.6544 {currency}", at="2026-02-01T00:00Z"
        )
    with pytest.raises(Refused, match="is not closed"):
        await office.payouts("2026-01")
    await office.close("2026-01")
    assert await office.paid_out("2026-01") == ["acme 12 JPY", "acme 12.345 KWD", "acme 12.34 USD"]
    await office.close("2026-02")
    assert await office.paid_out("2026-02") == ["acme 1 JPY", "acme 0.655 KWD", "acme 0.66 USD"]
    assert [b.amounts for account, b in (await office.balances()).items() if account.name] == [{}]


async def test_minimums_holds_and_unclaimed_domains_wait_for_a_later_month(office):
    await office.register(
        "small,Small,,2", "exact,Exact,,1", header="provider,name,match,minimum_payout"
    )
    await office.answer("1", "small", "exact", "held", "hive.org/", revenue="4 USD")
    await office.act(set_hold, "held", "disputed")
    await office.close("2026-01")
    first = await office.payouts("2026-01")
    await office.act(set_hold, "held", None)
    await office.adjust("small", "1")
    assert await office.payouts("2026-01") == first
    assert await office.paid_out("2026-01") == ["exact 1.00 USD"]
    await office.close("2026-02")
    assert await office.paid_out("2026-02") == ["held 1.00 USD", "small 2.00 USD"]


async def test_months_exported_out_of_order_pay_once(office):
    await office.answer("1", "acme")
    await office.close("2026-01")
    await office.close("2026-02")
    assert (await office.paid_out("2026-02"), await office.paid_out("2026-01")) == (
        ["acme 1.00 USD"],
        [],
    )


async def test_what_is_reversed_between_the_close_and_the_export_is_not_paid(office):
    await office.answer("fraud", "acme")
    await office.answer("fair", "acme", revenue="3 USD")
    await office.close("2026-01")
    await office.reverse("fraud")
    assert await office.paid_out("2026-01") == ["acme 3.00 USD"]


async def test_a_failed_payout_returns_to_the_balance_once(office):
    async def mark(function, *more):
        return await office.act(function, await office.payouts("2026-01"), *more)

    await office.answer("1", "acme")
    await office.close("2026-01")
    assert (await mark(payouts.mark_paid), await mark(payouts.mark_paid)) == (1, 0)
    assert await office.money() == {}
    assert [await mark(payouts.mark_failed, "sent back") for _ in range(2)] == [1, 0]
    with pytest.raises(Refused, match="has failed"):
        await mark(payouts.mark_paid)
    assert await office.money() == {"acme": "1"}
    await office.close("2026-02")
    items = (await office.checked("2026-02", "acme"))["items"]
    assert [(item["kind"], item["amount"]) for item in items] == [
        ("payout", "-1"),
        ("returned", "1"),
    ]
    assert await office.paid_out("2026-02") == ["acme 1.00 USD"]
    assert await office.faults() == []


async def test_the_bank_file_fits_its_schema_in_each_currencys_decimals(office):
    await office.register(
        f"acme,<Äcme & Söhne>,,{IBAN},,",
        "birch,Birch,,,0012345,CHASUS33",
        header="provider,name,match,iban,account_number,bic",
    )
    for id, payee, revenue in [
        ("1", "acme", "1.5 EUR"),
        ("2", "birch", "300.9 JPY"),
        ("3", "acme", "2.0019 KWD"),
    ]:
        await office.answer(id, payee, revenue=revenue)
    await office.close("2026-01")
    made = await office.payouts("2026-01")
    content = bank_file(made, Provider("", "Search Co", iban=IBAN), date(2026, 2, 3))

    xmlschema.validate(content.decode(), str(files("sepaxml") / "schemas/pain.001.001.09.xsd"))
    document = ElementTree.fromstring(content)
    transfers = [
        (
            transfer.findtext(".//{*}EndToEndId"),
            transfer.findtext("{*}Cdtr/{*}Nm"),
            "".join(transfer.find("{*}CdtrAcct").itertext()).strip(),
            transfer.findtext(".//{*}InstdAmt"),
            transfer.find(".//{*}InstdAmt").get("Ccy"),
        )
        for transfer in document.iterfind(".//{*}CdtTrfTxInf")
    ]
    assert transfers == [
        (made[0].id, "<Äcme & Söhne>", IBAN, "1.50", "EUR"),
        (made[2].id, "Birch", "0012345", "300", "JPY"),
        (made[1].id, "<Äcme & Söhne>", IBAN, "2.001", "KWD"),
    ]
    assert document.findtext(".//{*}GrpHdr/{*}CtrlSum") == "303.501"
    with pytest.raises(Refused, match="do not fit"):
        bank_file(made, Provider("", "Search Co", iban="none"), date(2026, 2, 3))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_text_stays_text_in_a_spreadsheet(separator):
    hostile = ["=1+1", "+1+1", "-1+1", "@SUM(1)", " =1", "\t=1", "a;=1", 'a;"=1', "a\n=1"]
    text = csv_text([["x", cell] for cell in hostile])
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip()[:1] in tuple("=+-@")]
    assert csv_text([["-1.5", "a-b", None]]) == "-1.5,a-b,\r\n"


async def test_a_payouts_id_does_not_depend_on_what_else_the_ledger_holds(office):
    await office.answer("1", "acme", "birch")
    await office.answer("2", "acme", revenue="100 JPY")
    await office.close("2026-01")
    made = await office.payouts("2026-01")
    ids = [
        "MS-202601-05344ACC1A7A4AE707BB877D",
        "MS-202601-97C85003F10482FBF53DC706",
        "MS-202601-7E01BBFE09653D9F6215DC5B",
    ]
    assert [payout.id for payout in made] == ids
    async with office.database.snapshot() as connection:
        assert await payouts.find_payouts(connection, [ids[2].lower(), ids[0]]) == made[::-2]
        for unknown in ("MS-202613-1", ids[0].replace("202601", "202602"), "4711"):
            with pytest.raises(Refused, match="there is no payout"):
                await payouts.find_payouts(connection, [unknown])
