"""Striking the planned faults, several at a time."""

import asyncio
import random
from collections import Counter

from tests.faults.waiting import until

_AT_ONCE = 3
_ATTEMPTS = 12
# The ledger may fall behind by this many faults' share of the traffic.
_MOST_BEHIND = 12


class Storm:
    def __init__(self, rig, seed, faults, answers):
        self.injected = Counter()
        self.missed = Counter()
        self._rig = rig
        self._answers = answers
        self._share = answers / max(1, len(faults))
        self._waiting = [(f, random.Random(f"fault {seed} {n}")) for n, f in enumerate(faults)]
        self._active = set()

    def answers_due(self):
        """Each fault brings its share of the traffic, so that both last the whole run."""
        return round(self._answers - self._share * len(self._waiting))

    async def blow(self):
        async with asyncio.TaskGroup() as strikers:
            for _ in range(_AT_ONCE):
                strikers.create_task(self._strike_in_turn())

    async def _strike_in_turn(self):
        while self._waiting and not self._rig.stuck:
            if not await self._ledger_moves():
                self._rig.stuck.append("the workers stopped posting")
            elif self._rig.proxy.posted < self.answers_due() - self._share * _MOST_BEHIND:
                continue
            # A fault may overlap any but its own kind.
            elif free := [each for each in self._waiting if each[0] not in self._active]:
                self._waiting.remove(free[0])
                self._active.add(free[0][0])
                await self._strike(*free[0])
                self._active.remove(free[0][0])

    async def _strike(self, fault, rng):
        for _ in range(_ATTEMPTS):
            await asyncio.sleep(rng.uniform(0, 1))
            self._rig.note(f"{fault.__name__} begins")
            happened = await fault(self._rig, rng)
            self._rig.note(f"{fault.__name__} {'is over' if happened else 'missed'}")
            if happened:
                self.injected[fault.__name__] += 1
                return
            self.missed[fault.__name__] += 1
            if not await self._ledger_moves():
                return

    async def _ledger_moves(self):
        posted = self._rig.proxy.posted
        return await until(lambda: self._rig.proxy.posted > posted)
