from datetime import UTC, datetime

import pytest

from tests.support.books import count
from worker.credit.payees import page_of
from worker.credit.registry import Match, Registry
from worker.errors import Refused
from worker.settlement.providers import all_providers, drop_match

IBAN = "DE89370400440532013000"
NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("url", "owner"),
    [
        ("https://site.com", "whole"),
        ("https://WWW.site.com/other", "whole"),
        ("https://site.com/blog", "blog"),
        ("https://m.site.com//blog/1?x=/deep", "blog"),
        ("https://site.com/%62log/deep/1", "deep"),
        ("https://site.com/blogger", "whole"),
        ("https://site.com/blog%2Fdeep", "whole"),
        ("https://site.com/blog/../x", "whole"),
        ("https://news.site.com/blog", "news"),
        ("https://site.com/sold/1", "whole"),
        ("https://notsite.com/", None),
        ("https://site.com@evil.org/", None),
        ("https://me.s3.amazonaws.com/", None),
    ],
)
def test_the_longest_match_in_force_owns_a_page(url, owner):
    registry = Registry(
        [
            Match("whole", "site.com", ""),
            Match("blog", "site.com", "/blog"),
            Match("deep", "site.com", "/blog/deep", valid_from=NEW_YEAR),
            Match("seller", "site.com", "/sold", valid_until=NEW_YEAR),
            Match("news", "news.site.com", ""),
            Match("cloud", "amazonaws.com", ""),
        ]
    )
    assert registry.owner_at(NEW_YEAR, page_of(url)) == owner


async def test_ownership_is_dated_by_when_the_answer_occurred(office):
    await office.register("old,Old,site.com,,2026-01-15", "new,New,site.com,2026-01-16,")
    await office.answer("1", "site.com/", at="2026-01-15T23:59:59Z")
    await office.answer("2", "site.com/", at="2026-01-16T00:00:00Z", revenue="2 USD")
    assert await office.money() == {"old": "1", "new": "2"}


async def test_a_day_that_both_claims_name_is_the_new_owners(office):
    await office.register("old,Old,site.com,,2026-01-15", "new,New,site.com,2026-01-15,")
    await office.answer("1", "site.com/", at="2026-01-15T00:00:00Z")
    assert await office.money() == {"new": "1"}


async def test_an_import_is_all_or_nothing_and_refuses_overlaps(office, sql):
    await office.register("old,Old,site.com")
    await office.answer("1", "hive.org/", "earner", revenue="2 USD")
    for rows, message in [
        (["new,New,www.x.com", "new,,SITE.com/,2026-02-01"], "row 4: .* old in the registry"),
        (["a,A,x.com,,2026-03-01", "b,B,x.com,2026-02-01"], "row 4: .* a in row 3"),
        (["OLD,Old,y.com"], "row 3: OLD is nearly old"),
        (["Earner.,Earner,y.com"], "row 3: Earner. is nearly earner"),
        (["Total,,"], "row 3: the new provider Total has no name"),
    ]:
        with pytest.raises(Refused, match=message):
            await office.register("bee,Bee,hive.org", *rows)
    assert (await count(sql, "providers"), await office.money()) == (
        1,
        {"earner": "1", "hive.org": "1"},
    )


async def test_a_preview_shows_the_claim_and_changes_nothing(office, sql):
    await office.answer("1", "hive.org/")
    previewed = await office.register("bee,Bee,hive.org", preview=True)
    assert (await count(sql, "providers"), await office.money()) == (0, {"hive.org": "1"})
    assert await office.register("bee,Bee,hive.org") == previewed
    again = await office.register("bee,Bee,hive.org")
    assert (again.changes, again.claimed, await office.money()) == ([], {}, {"bee": "1"})


async def test_a_claim_moves_only_its_path_and_its_dates_with_their_pool_money(office):
    await office.answer("early", "hive.org/bee/1", at="2026-01-01T00:00:00Z", revenue=None)
    await office.answer("own", "hive.org/bee/2", revenue=None)
    await office.answer("other", "hive.org/wasp/1", revenue=None)
    await office.close("2026-01", "100 USD")
    imported = await office.register("bee,Bee,hive.org/bee,2026-01-10")
    assert imported.claimed["bee"].amounts == {"USD": 33_333_333_333}
    assert await office.money() == {"bee": "33.333333333", "hive.org": "66.666666667"}

    await office.answer("february", "acme", at="2026-02-01T00:00:00Z", revenue=None)
    await office.register("hive,Hive,hive.org")
    await office.close("2026-02", "10 USD")  # January's credits must not earn a second time
    assert await office.money() == {"acme": "10", "bee": "33.333333333", "hive": "66.666666667"}
    assert await office.faults() == []


async def test_an_answer_in_flight_during_an_import_is_claimed_at_the_close(office):
    in_flight = await office.judged("1", "hive.org/")
    await office.register("bee,Bee,hive.org")
    await office.post(in_flight)
    await office.close("2026-01", "10 USD")
    assert await office.money() == {"bee": "11"}


async def test_a_date_with_no_column_stays_as_stored(office):
    await office.answer("1", "hive.org/")
    await office.register("bee,Bee,hive.org,2026-03-01,")
    assert not (await office.register("bee,Bee,hive.org", header="provider,name,match")).changes
    ended = await office.register("bee,,hive.org,2026-04-30", header="provider,name,match,valid_to")
    assert ended.changes[-1] == ("bee", "matches hive.org from 2026-03-01 to 2026-04-30")
    assert await office.money() == {"hive.org": "1"}


async def test_a_dropped_match_earns_no_more(office):
    await office.register("bee,Bee,hive.org")
    await office.answer("1", "hive.org/")
    await office.act(drop_match, "bee", "hive.org", "")
    await office.answer("2", "hive.org/")
    assert await office.money() == {"bee": "1", "hive.org": "1"}


async def test_blank_cells_keep_a_payees_details_and_a_new_account_replaces_them_all(office):
    async def account():
        async with office.database.snapshot() as connection:
            acme = (await all_providers(connection))["acme"]
        return acme.iban, acme.account_number, acme.bic

    header = "provider,name,match,iban,account_number,bic"
    await office.register("acme,Acme,,,0012345,CHASUS33", header=header)
    await office.register("acme,,acme.com,,,", header=header)
    assert await account() == (None, "0012345", "CHASUS33")
    await office.register(f"acme,,,{IBAN},,", header=header)
    assert await account() == (IBAN, None, None)
