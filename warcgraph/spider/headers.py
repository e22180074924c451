"""The user's request headers: which site gets them, and which of them the archive may hold."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote_to_bytes

from warcgraph.errors import UsageError
from warcgraph.spider.addresses import address, origin_of, user_of

# Any other header may be a credential, whatever it is called.
_PUBLIC = ("accept", "accept-encoding", "accept-language", "from", "referer", "user-agent")
_OWN = ("connection", "content-length", "content-type", "host", "transfer-encoding")


def read_headers(value: Any) -> tuple[str, ...]:
    """From `Name: value` or a table. No message repeats a value."""
    lines = [f"{name}: {each}" for name, each in value.items()] if isinstance(value, Mapping) else [str(value).strip()]
    for line in lines:
        if not (found := re.fullmatch(r"([\w!#$%&'*+.^`|~-]+):[\t -~]*", line, re.ASCII)):
            raise UsageError("expected NAME: VALUE, on one line and in ASCII")
        if found[1].lower() in _OWN:
            raise UsageError(f"the spider sets {found[1]} itself")
    return tuple(lines)


class UserHeaders:
    def __init__(self, lines: Sequence[str], start_urls: Sequence[str]) -> None:
        given = {name.title(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        self.public = {name: value for name, value in given.items() if name.lower() in _PUBLIC}
        self._private: dict[str, dict[str, str]] = {}
        for number, url in enumerate(start_urls):
            private = self._private.setdefault(origin_of(address(url) or url), {})
            if user := user_of(url):
                credentials = unquote_to_bytes(user if ":" in user else f"{user}:")
                private.setdefault("Authorization", f"Basic {base64.b64encode(credentials).decode()}")
            if number == 0:
                private |= {name: value for name, value in given.items() if name not in self.public}

    def private(self, url: str) -> dict[str, str]:
        """They follow a site from http to https, and nowhere else."""
        origin = origin_of(url)
        return self._private.get(origin) or self._private.get(origin.replace("https:", "http:", 1), {})
