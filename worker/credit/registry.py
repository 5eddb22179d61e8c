"""Who owned which pages, and when."""

from collections.abc import Iterable, Mapping
from copy import copy
from datetime import datetime
from typing import NamedTuple, Self
from urllib.parse import unquote

from worker.credit.payees import Page


class Match(NamedTuple):
    provider: str
    host: str
    path: str  # as `plain_path` writes it
    valid_from: datetime | None = None
    valid_until: datetime | None = None  # the first moment at which it no longer holds

    def holds_at(self, moment: datetime) -> bool:
        return (self.valid_from is None or self.valid_from <= moment) and (
            self.valid_until is None or moment < self.valid_until
        )


def plain_path(path: str) -> str:
    """One spelling: unescaped, with no empty segment and no slash at the end."""
    # An escaped slash is part of a segment, so it stays escaped.
    return "".join(f"/{unquote(part).replace('/', '%2F')}" for part in path.split("/") if part)


class Registry:
    def __init__(self, matches: Iterable[Match]) -> None:
        self._hosts: dict[str, dict[str, list[Match]]] = {}
        self._longest_path = 0
        self._settled: Mapping[Page, str] = {}
        for match in matches:
            self._hosts.setdefault(match.host, {}).setdefault(match.path, []).append(match)
            self._longest_path = max(self._longest_path, len(match.path))

    def keeping(self, owners: Mapping[Page, str]) -> Self:
        """The same, but these pages are their owners' whatever it says."""
        registry = copy(self)
        registry._settled = owners
        return registry

    def owner_at(self, moment: datetime, page: Page) -> str | None:
        """The longest host decides, and then the longest path."""
        if page in self._settled:
            return self._settled[page]
        host = page.host
        while len(host) >= len(page.domain):
            if (paths := self._hosts.get(host)) and (owner := self._within(paths, page, moment)):
                return owner
            host = host.partition(".")[2]
        return None

    def _within(self, paths: dict[str, list[Match]], page: Page, moment: datetime) -> str | None:
        path = f"{plain_path(page.path)}/"[: self._longest_path + 1]
        while path:
            path = path.rpartition("/")[0]
            for match in paths.get(path, ()):
                if match.holds_at(moment):
                    return match.provider
        return None
