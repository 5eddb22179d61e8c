"""A registry file, merged into the stored registry."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, delete
from sqlalchemy.dialects.postgresql import insert

from worker.credit.payees import page_of
from worker.credit.registry import Match, Registry
from worker.errors import Refused
from worker.ledger import tables
from worker.ledger.balances import Balance, balances
from worker.records import Kind, decimal_text
from worker.settlement.books import Books
from worker.settlement.claims import claim
from worker.settlement.provider_file import ProviderFile, read_providers
from worker.settlement.providers import Provider, all_matches, all_providers, record_changes

_ALWAYS = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Imported:
    changes: list[tuple[str, str]]  # a provider, and what changed
    claimed: dict[str, Balance]
    ignored_columns: list[str]


async def import_providers(books: Books, file: Path) -> Imported:
    """A file's rows for a provider and a match replace that pair's. All else stays."""
    read = read_providers(file, books.zone)
    stored = await all_providers(books.connection)
    earning = {name for kind, name in await balances(books.connection) if kind is Kind.PROVIDER}
    changed = [p for p in _merged_providers(read, stored, earning) if p != stored.get(p.id)]
    before = await all_matches(books.connection)
    named = {match[:3] for match in read.matches}
    kept = {match: 0 for match in before if match[:3] not in named}
    after = list(_without_overlaps(kept | dict(_with_stored_dates(read, before)), books.zone))
    added, removed = set(after) - set(before), set(before) - set(after)
    await _store(books, changed, added, removed)

    changes = [(p.id, change) for p in changed for change in _differences(stored.get(p.id), p)]
    for verb, some in (("no longer matches", removed), ("matches", added)):
        changes += sorted((m.provider, f"{verb} {match_text(m, books.zone)}") for m in some)
    changes.sort(key=lambda change: change[0])
    await record_changes(books, changes)
    claimed = await claim(books, Registry(after), domains_of(list(read.matches)))
    return Imported(changes, claimed, read.ignored_columns)


def domains_of(matches: list[Match]) -> set[str]:
    return {page.domain for m in matches if (page := page_of(f"https://{m.host}{m.path}"))}


def match_text(match: Match, zone: ZoneInfo) -> str:
    def moment(at: datetime, days_back: int) -> str:
        at = at.astimezone(zone)
        return str(at.date() - timedelta(days_back)) if at.time() == time() else at.isoformat()

    since = f" from {moment(match.valid_from, 0)}" if match.valid_from else ""
    until = f" to {moment(match.valid_until, 1)}" if match.valid_until else ""
    return f"{match.host}{match.path}{since}{until}"


def _merged_providers(
    read: ProviderFile, stored: dict[str, Provider], earning: set[str]
) -> Iterator[Provider]:
    known = earning | stored.keys()
    spellings = {_loosely(provider): provider for provider in known}
    for provider, details in read.details.items():
        row = f"row {read.rows[provider]}"
        other = spellings.setdefault(_loosely(provider), provider)
        if provider not in known and other != provider:
            raise Refused(f"{row}: {provider} is nearly {other}, yet would be another provider")
        if provider not in stored and "name" not in details:
            raise Refused(f"{row}: the new provider {provider} has no name")
        if "iban" in details or "account_number" in details:
            # Nothing of the old account may stay beside a new one.
            old = stored.get(provider, Provider("", ""))
            if (details.get("iban"), details.get("account_number")) != (
                old.iban,
                old.account_number,
            ):
                details = {"iban": None, "account_number": None, "bic": None} | details
        yield replace(stored.get(provider, Provider(provider, provider)), **details)


def _with_stored_dates(read: ProviderFile, stored: list[Match]) -> Iterator[tuple[Match, int]]:
    """A file that only adds bank accounts, say, must not widen a claim to all time."""
    by_pair = defaultdict(list)
    for match in stored:
        by_pair[match[:3]].append(match)
    for match, row in read.matches.items():
        olds = by_pair[match[:3]] if read.absent_dates else []
        if len(olds) > 1 and len(read.absent_dates) == 1:
            raise Refused(
                f"row {row}: this match has several periods; give valid_from and valid_to"
            )
        for old in olds or [match]:
            dated = match._replace(**{name: getattr(old, name) for name in read.absent_dates})
            if dated.valid_until and dated.valid_until <= (dated.valid_from or _ALWAYS):
                raise Refused(f"row {row}: with its stored date, it would end before it begins")
            yield dated, row


def _loosely(provider: str) -> str:
    return unicodedata.normalize("NFKC", provider).casefold().strip(" .,;")


def _without_overlaps(rows: dict[Match, int], zone: ZoneInfo) -> Iterator[Match]:
    """`rows` gives each match's row in the file, or 0 for one that is stored."""
    by_place: dict[tuple[str, str], list[Match]] = defaultdict(list)
    for match in sorted(rows, key=lambda match: match.valid_from or _ALWAYS):
        by_place[match.host, match.path].append(match)
    for same in by_place.values():
        for match, later in zip(same, [*same[1:], None], strict=True):
            until = match.valid_until
            if later is None or (until and until <= (later.valid_from or _ALWAYS)):
                yield match
            elif _hands_over(match, later, zone):
                yield match._replace(valid_until=later.valid_from)
            else:
                first, second = sorted((match, later), key=rows.__getitem__)
                where = f"row {rows[first]}" if rows[first] else "the registry"
                raise Refused(
                    f"row {rows[second]}: {match_text(second, zone)} overlaps the claim of"
                    f" {first.provider} in {where} ({match_text(first, zone)});"
                    " end one with a valid_to before the other's valid_from"
                )


def _hands_over(match: Match, later: Match, zone: ZoneInfo) -> bool:
    """One's last day is the other's first. That day is then the new owner's."""
    if not (match.valid_until and later.valid_from) or match.valid_from == later.valid_from:
        return False
    start, end = later.valid_from.astimezone(zone), match.valid_until.astimezone(zone)
    return start.time() == time() and end - start == timedelta(days=1)


def _differences(old: Provider | None, new: Provider) -> Iterator[str]:
    before = asdict(old or Provider(new.id, ""))
    for name, value in asdict(new).items():
        if value != before[name]:
            yield f"{name} is {decimal_text(value) if type(value) is int else value or 'blank'}"


async def _store(
    books: Books, changed: list[Provider], added: set[Match], removed: set[Match]
) -> None:
    providers, matches = tables.providers, tables.matches
    upsert = insert(providers)
    upsert = upsert.on_conflict_do_update(index_elements=["id"], set_=dict(upsert.excluded))
    same = (matches.c[name].is_not_distinct_from(bindparam(name)) for name in Match._fields[3:])
    pair = (matches.c[name] == bindparam(name) for name in Match._fields[:3])
    for statement, rows in (
        (upsert, [asdict(provider) for provider in changed]),
        (delete(matches).where(*pair, *same), [match._asdict() for match in removed]),
        (insert(matches), [match._asdict() for match in added]),
    ):
        if rows:
            await books.connection.execute(statement, rows)
