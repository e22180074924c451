"""Names for IP addresses, for `replaceIPWithDomainName`."""

import contextlib
import functools
import ipaddress
import re
import socket
import threading
from collections.abc import Callable

from warcgraph.urls.parts import Edit

_HOST_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")


def host_namer(resolver: Callable[[str], str | None] | None, timeout: float) -> Edit:
    """An edit that names an address. Any other host stays, as does an address whose look-up fails or is late."""
    resolve = resolver or (lambda address: socket.gethostbyaddr(address)[0])

    @functools.lru_cache(maxsize=65536)
    def look_up(address: str) -> str | None:
        names: list[str] = []

        def ask() -> None:
            with contextlib.suppress(Exception):
                names.append((resolve(address) or "").removesuffix(".").lower())

        # The system's resolver has no timeout of its own, and cannot be interrupted.
        thread = threading.Thread(target=ask, daemon=True)
        thread.start()
        thread.join(timeout)
        # The address's owner writes the answer, so it may be any text.
        return next(filter(_HOST_NAME.fullmatch, names), None)

    def name_host(host: str) -> str:
        try:
            address = ipaddress.ip_address(host.strip("[]"))
        except ValueError:
            return host
        return look_up(str(address)) or host

    return name_host
