"""The registry and a closed month, as people and programs read them."""

from collections import defaultdict
from dataclasses import asdict
from datetime import date

from worker.cli.output import complain, money, plain, print_json, print_records, print_table
from worker.cli.reports import balance_json
from worker.closing import Closed
from worker.ledger.balances import balances, by_provider
from worker.ledger.database import Database
from worker.ledger.schema import time_zone
from worker.months import month_text
from worker.records import Kind, decimal_text
from worker.settlement.importing import Imported, match_text
from worker.settlement.providers import all_matches, all_providers

_ROWS_SHOWN = 20


def print_imported(imported: Imported, preview: bool, as_json: bool) -> None:
    if imported.ignored_columns:
        complain(plain(f"Columns that were not read: {', '.join(imported.ignored_columns)}"))
    claimed = sorted(imported.claimed.items())
    if as_json:
        changes = [{"provider": name, "change": change} for name, change in imported.changes]
        moved = [{"provider": name, **balance_json(balance)} for name, balance in claimed]
        print_json({"preview": preview, "changes": changes, "claimed": moved})
        return
    for name, change in imported.changes:
        print(plain(f"{name}: {change}"))
    for name, got in claimed:
        print(
            plain(
                f"{name}: claims {decimal_text(got.credits)} credits {money(got.amounts)}"
            ).rstrip()
        )
    count = len(imported.changes)
    print(f"Preview: {count} changes, not made." if preview else f"{count} changes made.")


async def print_providers(database: Database, as_json: bool) -> None:
    matches = defaultdict(list)
    async with database.snapshot() as connection:
        zone, providers = await time_zone(connection), await all_providers(connection)
        for match in await all_matches(connection):
            matches[match.provider].append(match_text(match, zone))
    records = []
    for id_, provider in providers.items():
        record = {"provider": id_} | asdict(provider) | {"matches": matches[id_]}
        records.append(record | {"minimum_payout": decimal_text(provider.minimum_payout)})
        del records[-1]["id"]
    print_records(records, ["provider", "name", "minimum_payout", "hold", "matches"], as_json)


async def print_unclaimed(database: Database, limit: int, as_json: bool) -> None:
    async with database.snapshot() as connection:
        accounts = await balances(connection)
    held = by_provider({a: b for a, b in accounts.items() if a.kind is Kind.UNCLAIMED})[:limit]
    if as_json:
        print_json([{"domain": row.provider, **balance_json(row.earned)} for row in held])
    else:
        rows = [(r.provider, decimal_text(r.earned.credits), money(r.earned.amounts)) for r in held]
        print_table(["domain", "credits", "amounts"], rows)


def print_closed(month: date, closed: Closed | None, preview: bool, as_json: bool) -> None:
    name = month_text(month)
    if closed is None:
        if as_json:
            print_json({"month": name, "state": "closed already"})
        else:
            print(f"{name} is closed already.")
        return
    split, outstanding = closed.split, closed.outstanding
    records = [
        {
            "provider": account.name,
            "credits": decimal_text(credits),
            "pool": decimal_text(split.parts[account]),
            "held": account.kind is Kind.UNCLAIMED,
        }
        for account, credits in sorted(split.credits.items(), key=lambda item: -item[1])
    ]
    if as_json:
        pool = split.currency and {"amount": decimal_text(split.amount), "currency": split.currency}
        facts = {"month": name, "state": "preview" if preview else "closed", "pool": pool}
        print_json(
            facts
            | {"outstanding": outstanding, "statements": closed.statements, "providers": records}
        )
        return
    print_records(records[:_ROWS_SHOWN], ["provider", "credits", "pool", "held"], as_json)
    if more := len(records[_ROWS_SHOWN:]):
        print(f"and {more} more; --json lists them all")
    print(f"Pool: {money({split.currency: split.amount}) if split.currency else 'none'}")
    unknown = (
        " (Kafka is not set or did not answer, so its lag is unknown)"
        if outstanding.lag is None
        else ""
    )
    print(f"Outstanding: {outstanding}{unknown}")
    print(
        f"Preview: {name} stays open."
        if preview
        else f"{name} is closed, with {closed.statements} statements."
    )
