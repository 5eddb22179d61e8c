"""The ledger, as people and programs read it."""

from dataclasses import asdict

from worker.cli.explaining import explain, print_details
from worker.cli.output import complain, money, plain, print_json, print_table
from worker.ledger.balances import Balance, balances, by_provider
from worker.ledger.database import Database
from worker.ledger.reading import find_story
from worker.queries.answers import whole_answer
from worker.records import Account, Kind, decimal_text

_NOT_PROVIDERS = {
    Account(Kind.UNIDENTIFIED): ("(unidentified sources)", "held"),
    Account(Kind.OPERATOR): ("(unsupported)", "stays with the operator"),
    Account(Kind.PAYOUT): ("(payouts)", "not yet marked paid or failed"),
}


async def print_balances(database: Database, as_json: bool) -> None:
    async with database.snapshot() as connection:
        accounts = await balances(connection)
    providers = by_provider(accounts)
    if as_json:
        print_json(
            [
                {"provider": row.provider, **balance_json(row.earned)}
                | ({"held": balance_json(row.held)} if row.held else {})
                for row in providers
            ]
        )
        return
    lines = []
    for row in providers:
        part = "" if row.held == row.earned else "part "
        lines.append((row.provider, row.earned, f"{part}held until claimed" if row.held else ""))
    for account, (name, note) in _NOT_PROVIDERS.items():
        if account in accounts:
            lines.append((name, accounts[account], note))
    print_table(
        ["provider", "credits", "amounts", ""],
        [(name, decimal_text(b.credits), money(b.amounts), note) for name, b, note in lines],
    )


async def print_answer(database: Database, answer_id: str, as_json: bool) -> bool:
    async with database.snapshot() as connection:
        if not (story := await find_story(connection, answer_id)):
            complain(f"no answer {plain(answer_id)} is posted; see also `maxshapley parked list`")
            return False
        whole = await whole_answer(connection, *story) if as_json else None
    if whole:
        print_json(whole)
    else:
        explain(*story)
        print_details(story[0])
    return True


async def print_audit(database: Database, as_json: bool, head: bytes | None = None) -> bool:
    from worker.audit import verify  # the other reports do without all that it imports

    audit = await verify(database, head)
    if as_json:
        print_json({"ok": not audit.faults, **asdict(audit)})
    else:
        for fault in audit.faults:
            print(plain(fault))
        if audit.head:
            print(f"Head {audit.head}; {audit.unsealed} postings are not sealed yet")
        verdict = "FAILED" if audit.faults else "OK"
        print(f"{verdict}: {audit.answers} answers and {audit.entries} entries checked")
    return not audit.faults


def balance_json(balance: Balance) -> dict[str, object]:
    amounts = {currency: decimal_text(amount) for currency, amount in balance.amounts.items()}
    return {"credits": decimal_text(balance.credits), "amounts": amounts}
