"""The proxy that the environment names for an address."""

from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

import httpx
import yarl

from worker.errors import Halt


def proxy_for(url: httpx.URL) -> yarl.URL | None:
    proxies = getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    # Only the first has the port, and only the second is an IPv6 address without brackets.
    if scheme not in proxies or any(map(proxy_bypass, (url.netloc.decode(), url.host))):
        return None
    address = proxies[scheme]
    # The error's own words could hold the password.
    with suppress(ValueError):
        proxy = yarl.URL(address if "://" in address else f"http://{address}")
        f"{proxy.user}{proxy.password}".encode("latin-1")  # as the login will be
        if proxy.scheme in ("http", "https") and proxy.host and str(proxy.relative()) in ("", "/"):
            return proxy
    raise Halt(
        f"{scheme.upper()}_PROXY must be http://host:port or https://host:port; "
        "a login may go before the host, in Latin-1, with any / ? or # percent-encoded"
    )
