"""Commands that correct the ledger."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from worker.cli.arguments import (
    Amount,
    Currency,
    ProviderId,
    Reason,
)

if TYPE_CHECKING:
    from worker.ledger.database import Database
    from worker.settings import Settings

AnswerIds = Annotated[list[str], typer.Argument(metavar="ID...", help="Events' ids.")]


def reverse(
    answer_ids: AnswerIds,
    reason: Reason,
    provider: Annotated[str | None, typer.Option(help="Only this provider's part.")] = None,
) -> None:
    """Take back what answers paid, with the pool money that their credits earned."""
    from worker.cli.output import money, plain
    from worker.cli.process import on_ledger
    from worker.records import decimal_text
    from worker.settlement import corrections
    from worker.settlement.books import open_books

    async def work(settings: Settings, database: Database) -> None:
        async with open_books(database, settings.time_zone) as books:
            taken = await corrections.reverse(books, answer_ids, reason, provider)
        for answer_id in dict.fromkeys(answer_ids):
            own = taken.get(answer_id)
            what = (
                f"{decimal_text(own.credits)} credits {money(own.amounts)}"
                if own
                else "nothing more"
            )
            print(f"{plain(answer_id)}: reversed {what}".rstrip())

    on_ledger(work)


def adjust(
    provider: ProviderId,
    amount: Amount,
    currency: Currency,
    reason: Annotated[str, typer.Option(help="The provider reads it on its statement.")],
    month: Annotated[str | None, typer.Option(help="By default, the next to be closed.")] = None,
) -> None:
    """Add money to a provider's balance, or take some with a negative amount."""
    from worker.cli.output import money, plain
    from worker.cli.process import on_ledger
    from worker.months import month_text, read_month
    from worker.settlement import corrections
    from worker.settlement.books import open_books
    from worker.settlement.money import read_amount, read_currency

    async def work(settings: Settings, database: Database) -> None:
        units, code = read_amount(amount), read_currency(currency)
        async with open_books(database, settings.time_zone) as books:
            wanted = read_month(month) if month else None
            posted = await corrections.adjust(books, provider, units, code, reason, wanted)
        print(f"{plain(provider)}: {money({code: units})}, posted to {month_text(posted)}")

    on_ledger(work, "it may have been posted, so read the statement before you adjust again")


def rejudge(answer_ids: AnswerIds, reason: Reason = "judged again") -> None:
    """Judge answers again with the configured judge, and post the new shares for the old."""
    import asyncio

    from worker import rejudging
    from worker.cli.output import plain, report
    from worker.cli.process import on_ledger
    from worker.errors import Park, Refused
    from worker.judge import open_judge
    from worker.settlement.books import checked_reason

    async def work(settings: Settings, database: Database) -> bool:
        why, waiting = checked_reason(reason), iter(dict.fromkeys(answer_ids))
        failed: list[str] = []

        async def one_after_another() -> None:
            for answer_id in waiting:
                try:
                    outcome = await rejudging.rejudge(answer_id, why, judge, settings, database)
                    print(f"{plain(answer_id)}: {outcome}")
                except (Park, Refused) as fault:
                    report(answer_id, plain(str(fault)))
                    failed.append(answer_id)

        async with open_judge(settings) as judge:
            try:
                async with asyncio.TaskGroup() as tasks:
                    for _ in range(min(judge.capacity, len(answer_ids))):
                        tasks.create_task(one_after_another())
            except ExceptionGroup as group:
                raise group.exceptions[0] from None
        return not failed

    on_ledger(work)
