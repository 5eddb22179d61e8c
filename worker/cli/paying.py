"""Payouts, as files for a bank and as a list."""

from datetime import date, datetime
from pathlib import Path
from xml.etree import ElementTree

from worker.cli.output import complain, plain, print_bytes, print_records
from worker.errors import Refused
from worker.ledger.database import Database
from worker.months import month_text
from worker.settings import Settings
from worker.settlement.books import Books, open_books
from worker.settlement.money import money_text, read_amount
from worker.settlement.payouts import Payout, make_payouts, payouts_of, pending_counts
from worker.settlement.spreadsheet import Table, csv_text

_XML = b"<?xml"
_COLUMNS = ["payout_id", "provider", "name", "amount", "currency"]


async def print_payout_file(settings: Settings, database: Database, month: date) -> None:
    # Printed only once they are committed: a file must never hold a payout that the ledger lacks.
    async with open_books(database, settings.time_zone) as books:
        payouts = await _to_send(books, month)
    print_bytes(csv_text([_COLUMNS, *map(_row, payouts)]).encode())


async def print_bank_file(
    settings: Settings, database: Database, month: date, pay_on: date | None, partial: bool
) -> None:
    from worker.settlement.bank_file import bank_file, has_account, payer_of  # slow to import

    payer = payer_of(settings)
    async with open_books(database, settings.time_zone) as books:
        payouts = await _to_send(books, month)
        if lacking := [payout for payout in payouts if not has_account(payout.provider)]:
            for payout in lacking:
                complain(plain(f"{payout.provider.id} has no iban, or account_number and bic"))
            if not partial:
                raise Refused("import their accounts, or give --partial to leave them out")
        complete = [payout for payout in payouts if has_account(payout.provider)]
        content = bank_file(complete, payer, pay_on or datetime.now(books.zone).date())
    print_bytes(content)


async def print_payouts(database: Database, month: date, as_json: bool) -> None:
    async with database.snapshot() as connection:
        payouts = await payouts_of(connection, month)
    records = [dict(zip(_COLUMNS, _row(p), strict=True), state=p.state) for p in payouts]
    print_records(records, [*_COLUMNS, "state"], as_json)


def sent_in(file: Path) -> list[tuple[str, int | None]]:
    """The ids of an export in either format, each with its amount if the file still has that."""
    with file.open("rb") as stream:
        is_xml = stream.read(len(_XML)) == _XML
    if not is_xml:
        table = Table(file, ["payout_id"])
        return [_sent(table, number, cells) for number, cells in table.rows()]
    try:
        return [
            (own.findtext(".//{*}EndToEndId", ""), read_amount(own.findtext(".//{*}InstdAmt", "")))
            for own in ElementTree.parse(file).iterfind(".//{*}CdtTrfTxInf")
        ]
    except ElementTree.ParseError as error:
        raise Refused(f"{file.name} is not valid XML: {error}") from None


def _sent(table: Table, number: int, cells: dict[str, str]) -> tuple[str, int | None]:
    if "payout_id" not in cells:
        raise Refused(f"row {number} has no payout_id; remove it if it is a total or a note")
    try:
        amount = table.amount(cells["amount"]) if "amount" in cells else None
    except Refused as fault:
        raise Refused(f"row {number}: amount: {fault}") from None
    return cells["payout_id"], amount


async def _to_send(books: Books, month: date) -> list[Payout]:
    await make_payouts(books, month)
    payouts = await payouts_of(books.connection, month)
    for payout in payouts:
        if payout.state == "pending" and not payout.is_to_send:
            complain(plain(f"{payout.id} is left out: {payout.provider.id} is held"))
    if marked := sum(payout.state != "pending" for payout in payouts):
        complain(f"{marked} that are marked paid or failed are left out")
    for other, count in (await pending_counts(books.connection)).items():
        if other != month:
            complain(f"{count} payouts of {month_text(other)} are not yet marked paid or failed")
    return [payout for payout in payouts if payout.is_to_send]


def _row(payout: Payout) -> tuple[str, ...]:
    amount = money_text(payout.amount, payout.currency)
    return payout.id, payout.provider.id, payout.provider.name, amount, payout.currency
