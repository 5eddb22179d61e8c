"""A closed month's statements and evidence, as a folder of files for each provider."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator
from datetime import date
from hashlib import sha256
from itertools import product
from pathlib import Path

from sqlalchemy.ext.asyncio import AsyncConnection

from worker.months import month_text
from worker.records import Account, Kind
from worker.settlement.evidence import Evidence
from worker.settlement.rendering import MEDIA_TYPES, render
from worker.settlement.statements import (
    account_of,
    completed,
    month_summary,
    signed_summaries,
    signed_summary,
)

_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")
# There are more providers than a process may have open files, so lines wait in memory.
_WAITING_BYTES = 64 * 2**20


async def write_folder(
    connection: AsyncConnection, month: date, only: str | None, folder: Path
) -> int:
    """Returns the number of statements. Raises OSError."""
    evidence = await Evidence.of(connection, month)
    if only:
        summary = await month_summary(connection, month, only)
        account = account_of(summary)
        summaries = {account: summary}
        lines: AsyncIterator[tuple[Account, bytes]] = (
            (account, line) async for line in evidence.lines(account)
        )
    else:
        stored = (await signed_summaries(connection, month)).items()
        summaries = {a: signed_summary(*own) for a, own in stored if a.kind == Kind.PROVIDER}
        lines = evidence.all_lines()

    def file_of(account: Account, ending: str) -> Path:
        return folder / folder_name(account.name) / f"{month_text(month)}.{ending}"

    # A run that is cut short must leave no statement beside a part of its evidence.
    for account, form in product(summaries, MEDIA_TYPES):
        file_of(account, form).unlink(missing_ok=True)
    await _distribute(lines, {account: file_of(account, "evidence.jsonl") for account in summaries})
    for account, summary in summaries.items():
        whole = await completed(connection, month, summary)
        for form in MEDIA_TYPES:
            file_of(account, form).write_bytes(render(whole, form))
    return len(summaries)


def folder_name(provider: str) -> str:
    """It stays inside the folder, and apart from every other where letter case is ignored."""
    if _PLAIN_NAME.fullmatch(provider):
        return provider
    readable = re.sub(r"[^a-z0-9]+", "-", provider.lower())[:60].strip("-")
    return f"{readable}+{sha256(provider.encode()).hexdigest()[:16]}"


async def _distribute(
    lines: AsyncIterator[tuple[Account, bytes]], files: dict[Account, Path]
) -> None:
    for file in files.values():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"")
    waiting: dict[Account, list[bytes]] = defaultdict(list)
    size = 0
    async for account, line in lines:
        if account in files:
            waiting[account].append(line)
            size += len(line)
        if size > _WAITING_BYTES:
            _append(waiting, files)
            waiting, size = defaultdict(list), 0
    _append(waiting, files)


def _append(waiting: dict[Account, list[bytes]], files: dict[Account, Path]) -> None:
    for account, lines in waiting.items():
        with files[account].open("ab") as file:
            file.write(b"".join(lines))
