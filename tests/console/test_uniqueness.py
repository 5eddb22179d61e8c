from tests.support.events import BEES, OWLS, event, run, source
from worker.queries.uniqueness import Uniqueness, uniqueness
from worker.records import UNIT


async def of(database, name):
    async with database.snapshot() as connection:
        return await uniqueness(connection, name)


async def test_support_is_unique_shared_or_copied(office, settings, database):
    await office.answer("a", "acme", "acme", "birch", scores=[[1, 0], [1, 0.2], [0.4, 1]])
    assert await of(database, "acme") == Uniqueness(1, UNIT * 3 // 10, UNIT * 3 // 10, 0)

    sources = [source("cedar", OWLS), source("mill", OWLS), source("cedar", BEES)]
    await run([event(sources=sources)], settings(), database)
    assert await of(database, "cedar") == Uniqueness(1, UNIT // 2, 0, UNIT // 2)
    assert await of(database, "nobody") == Uniqueness()


async def test_it_follows_claims_reversals_and_new_judgements(office, database):
    await office.answer("claimed", "acme.example/page")
    await office.answer("reversed", "acme")
    await office.answer("judged again", "acme", "birch")
    await office.register("acme,Acme,acme.example,,")
    await office.reverse("reversed")
    await office.rejudge("judged again", [[1], [1]])

    assert await of(database, "acme") == Uniqueness(2, UNIT, UNIT, 0)
    assert await of(database, "acme.example") == Uniqueness()
