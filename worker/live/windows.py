"""Sums by provider in tumbling windows, with each answer counted once.

An answer's window follows from its `occurred_at`, which every copy of it repeats. So a copy finds
either its digest in that window or the window gone, however late it comes.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from worker.live.observation import Observation

Outcome = Literal["counted", "duplicate", "late", "early"]


@dataclass(slots=True)
class Sums:
    shares: float = 0.0
    squares: float = 0.0

    def add(self, share: float) -> None:
        self.shares += share
        self.squares += share * share


@dataclass(slots=True)
class Window:
    digests: set[int] = field(default_factory=set)
    unsupported: Sums = field(default_factory=Sums)
    providers: defaultdict[str, Sums] = field(default_factory=lambda: defaultdict(Sums))

    @property
    def answers(self) -> int:
        return len(self.digests)


class Windows:
    """Window `n` starts `n` lengths after 1970. The newest answer, not the clock, expires them."""

    def __init__(self, length_s: float, baseline_windows: int) -> None:
        self.length_s = length_s
        self.kept: dict[int, Window] = {}
        self._baseline_windows = baseline_windows
        self._newest = 0
        self._unchecked: set[int] = set()
        self._growing: set[int] = set()

    def add(self, observation: Observation, now_s: float) -> Outcome:
        # Or one wrong clock would expire every window.
        if observation.time_s > now_s + self.length_s:
            return "early"
        if self.has_expired(observation.time_s):
            return "late"
        number = self._number(observation.time_s)
        if number not in self.kept:
            self._open(number)
        window = self.kept[number]
        if observation.digest in window.digests:
            return "duplicate"
        window.digests.add(observation.digest)
        window.unsupported.add(observation.unsupported)
        for provider, share in observation.shares.items():
            window.providers[provider].add(share)
        self._growing.add(number)
        return "counted"

    def has_expired(self, time_s: float) -> bool:
        return self._number(time_s) < self._oldest

    def baseline(self, number: int) -> list[Window]:
        earlier = range(number - self._baseline_windows, number)
        return [self.kept[n] for n in earlier if n in self.kept]

    def last_ended(self, now_s: float) -> int | None:
        return max((n for n in self.kept if n < self._number(now_s)), default=None)

    def take_due(self, now_s: float) -> list[int]:
        """Those that have ended, and have changed, though not since the last call."""
        due = {n for n in self._unchecked - self._growing if n < self._number(now_s)}
        self._unchecked = (self._unchecked | self._growing) - due
        self._growing = set()
        # The older half is kept only to give the newer half whole baselines.
        return sorted(n for n in due if n >= self._oldest + self._baseline_windows)

    @property
    def _oldest(self) -> int:
        return self._newest - 2 * self._baseline_windows - 1

    def _number(self, time_s: float) -> int:
        return int(time_s // self.length_s)

    def _open(self, number: int) -> None:
        self._newest = max(self._newest, number)
        self.kept = {n: window for n, window in self.kept.items() if n >= self._oldest}
        self.kept[number] = Window()
