"""Who is paid for a source."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus

from ada_url import normalize_url
from publicsuffixlist import PublicSuffixList

from worker.records import Account, Kind

UNIDENTIFIED = Account(Kind.UNIDENTIFIED)
_MAX_HOST_CHARS = 253
_LOGIN = re.compile(r"(https?://)[^/?\\]*@", re.IGNORECASE)
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+]*:(?!\d)")
# The host and path of a URL in its normal form, unless the host is an IP address.
_WEB_PAGE = re.compile(r"https?://(?:[^/@]*@)?+(?!(?:\d+\.){3}\d+[:/])([^/:\[]+)(?::\d+)?(/[^?#]*)")
_MAX_PARAMETERS = 100
_MAX_QUERY_CHARS = 4000

# These lead to someone else's page, so their own domain has earned nothing.
_REDIRECTORS = re.compile(
    r"""(?:[^/]+\.)?(?:
        vertexaisearch\.cloud\.google\.com/ | news\.google\.com/ | feedproxy\.google\.com/
      | google\.(?:com?\.)?[a-z]{2,3}/(?:url$|amp/|goto$) | webcache\.googleusercontent\.com/
      | translate\.goog/ | cdn\.ampproject\.org/ | bing\.com/ck/ | duckduckgo\.com/l/
      | r\.search\.yahoo\.com/ | baidu\.com/link$ | lm?\.facebook\.com/ | out\.reddit\.com/
      | youtube\.com/redirect$ | safelinks\.protection\.outlook\.com/ | web\.archive\.org/web/
      | doi\.org/ | t\.co/ | bit\.ly/ | tinyurl\.com/ | goo\.gl/ | ow\.ly/ | lnkd\.in/ | buff\.ly/
    )""",
    re.VERBOSE,
)


class Page(NamedTuple):
    domain: str  # registrable
    host: str
    path: str


def account_of(
    provider: str | None, url: str | None, owner_of: Callable[[Page], str | None] | None = None
) -> Account:
    """The named provider; else the page's owner; else its domain, held; else nobody."""
    if provider:
        return Account(Kind.PROVIDER, provider)
    if not (page := page_of(url or "")):
        return UNIDENTIFIED
    if owner := owner_of and owner_of(page):
        return Account(Kind.PROVIDER, owner)
    return Account(Kind.UNCLAIMED, page.domain)


def public_url(url: str, query: str) -> str:
    """As its provider may see it: with no login or fragment, and no parameter of a user's words."""
    address, _, parameters = url.partition("#")[0].partition("?")
    if login := _LOGIN.match(address):
        address = login[1] + address[login.end() :]
    if not parameters:
        return address
    asked = query[:_MAX_QUERY_CHARS].casefold()

    def is_words(parameter: str) -> bool:
        value = unquote_plus(parameter.partition("=")[2]).casefold().strip()
        return " " in value or (len(value) > 1 and not value.isdigit() and value in asked)

    kept = [p for p in parameters.split("&")[:_MAX_PARAMETERS] if not is_words(p)]
    return f"{address}?{'&'.join(kept)}" if kept else address


def page_of(address: str) -> Page | None:
    """None unless it is a web page of a domain that somebody can own."""
    address = address.strip()
    has_scheme = _SCHEME.match(address) is not None
    try:
        # Parsed as a browser does, so the domain that is paid is the one that a reader reaches.
        url = normalize_url(address if has_scheme else f"https://{address.removeprefix('//')}")
    except ValueError:
        return None
    if not (parts := _WEB_PAGE.match(url)):
        return None
    host, path = parts[1].rstrip("."), parts[2]
    if len(host) > _MAX_HOST_CHARS or _REDIRECTORS.match(host + path):
        return None
    # Without a scheme, "report.pdf" is a file: only a listed suffix makes it a domain.
    domain = _registrable(host, has_scheme)
    return Page(domain, host, path) if domain else None


@lru_cache(maxsize=2**14)
def _registrable(host: str, any_suffix: bool) -> str | None:
    domain: str | None = _suffixes().privatesuffix(host, accept_unknown=any_suffix)
    return domain


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
