from hashlib import sha256

from hypothesis import given
from hypothesis import strategies as st

from worker.credit.split import split
from worker.ledger.sheets import Head, Sheet, Source
from worker.proof.hashes import Tree, climb
from worker.proof.leaves import game_of
from worker.proof.recount import recount
from worker.records import Account, Contribution, Kind, Policy

SCORES = st.sampled_from([0, 0, 1, 3333, 5000, 10_000]) | st.integers(0, 10_000)
ACCOUNTS = [
    Account(Kind.UNIDENTIFIED),
    Account(Kind.UNCLAIMED, "a"),
    *(Account(Kind.PROVIDER, n) for n in "abc"),
]


@given(st.data())
def test_the_recount_agrees_with_the_split_that_is_posted(data):
    weights = data.draw(st.lists(st.integers(1, 9), max_size=4))
    scores = st.lists(SCORES, min_size=len(weights), max_size=len(weights))
    drawn = st.tuples(st.sampled_from(ACCOUNTS), st.integers(0, 3), scores, st.binary(max_size=1))
    sources = [
        Contribution(str(position), None, digest, account, player, own, [])
        for position, (account, player, own, digest) in enumerate(
            data.draw(st.lists(drawn, max_size=12))
        )
    ]
    policy = Policy(
        data.draw(st.sampled_from(["keep", "redistribute"])),
        data.draw(st.sampled_from([(1,), (3, 1), (2, 2, 1)])),
    )
    revenue = data.draw(st.integers(0, 10**24))
    head = Head(*[None] * len(Head._fields))._replace(
        judged=1,
        revenue=str(revenue),
        policy=policy.unsupported,
        corroboration=list(policy.corroboration),
        weights=weights,
    )
    rows = sorted(
        Source(
            *s.account, s.digest.hex(), "", s.source_id, position, s.player, s.scores, "", "", ""
        )
        for position, s in enumerate(sources)
    )

    posted, again = (
        split(sources, weights, revenue, policy),
        recount(game_of(Sheet(head, rows, [], []))),
    )
    assert again.credits == [posted.credits[row.position] for row in rows]
    assert again.amounts == [posted.amounts[row.position] for row in rows]
    assert again.unsupported == posted.unsupported


@given(st.integers(1, 70))
def test_each_path_leads_from_its_own_leaf_alone_to_the_root(size):
    leaves = [sha256(bytes([number])).digest() for number in range(size)]
    tree = Tree(b"".join(leaves))
    for index, leaf in enumerate(leaves):
        assert climb(leaf, tree.path(index)) == tree.root
        assert (climb(leaves[index - 1], tree.path(index)) == tree.root) == (size == 1)
