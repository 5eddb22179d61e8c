"""How much of what a provider supports nobody else does, in its latest answers."""

from dataclasses import dataclass

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.records import FULL_SUPPORT, UNIT

_LATEST_POSTINGS = 300

# A share is the provider's if it was judged so or claimed since, and has not been taken back.
_GAMES = text("""
    WITH latest AS MATERIALIZED (
        SELECT own.* FROM (VALUES ('provider'), ('unclaimed')) AS kinds (kind), LATERAL (
            SELECT posting_id FROM entries
            WHERE account = :name AND account <> '' AND account_kind = kind
            ORDER BY posting_id DESC LIMIT :most
        ) AS own ORDER BY posting_id DESC LIMIT :most
    ), held AS MATERIALIZED (
        SELECT judged, array_agg(position) AS own FROM latest, LATERAL (
            SELECT posting_id AS judged, position, account_kind AS kind FROM source_credits
            WHERE posting_id = latest.posting_id AND account = :name
            UNION ALL
            SELECT judged, position, taker_kind FROM moves
            WHERE posting_id = latest.posting_id AND taker = :name
        ) AS shares
        WHERE NOT EXISTS (
            SELECT FROM moves WHERE judged = shares.judged AND position = shares.position
                AND giver_kind = kind AND giver = :name OFFSET 0
        ) GROUP BY judged
    )
    SELECT (SELECT weights FROM attributions WHERE posting_id = judged), game.*
    FROM held, LATERAL (
        SELECT array_agg(position = ANY(own)), array_agg(player), array_agg(scores)
        FROM source_credits WHERE posting_id = judged AND 0 < ANY(scores)
    ) AS game (is_own, players, scores) WHERE true = ANY(is_own)
""")


@dataclass(slots=True)
class Uniqueness:
    """The credits that the provider would earn as the only source, in three parts."""

    answers: int = 0
    unique: int = 0  # above every other source's score
    shared: int = 0  # an independent source supports it as well
    copied: int = 0  # another provider has a near-identical text that supports it

    @property
    def total(self) -> int:
        return self.unique + self.shared + self.copied


async def uniqueness(connection: AsyncConnection, name: str) -> Uniqueness:
    found = Uniqueness()
    games = await connection.execute(_GAMES, {"name": name, "most": _LATEST_POSTINGS})
    for weights, is_own, players, scores in games:
        found.answers += 1
        own_players = {player for player, own in zip(players, is_own, strict=True) if own}
        whole = sum(weights) * FULL_SUPPORT
        for weight, column in zip(weights, zip(*scores, strict=True), strict=True):
            best = rival = copy = 0
            for own, player, score in zip(is_own, players, column, strict=True):
                if own:
                    best = max(best, score)
                else:
                    rival = max(rival, score)
                    copy = max(copy, score) if player in own_players else copy
            rival, copy = min(best, rival), min(best, copy)
            found.unique += UNIT * weight * (best - rival) // whole
            found.shared += UNIT * weight * (rival - copy) // whole
            found.copied += UNIT * weight * copy // whole
    return found
