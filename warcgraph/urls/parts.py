"""A URL's parts as they are written. Unlike a URL parser, this repairs nothing, so only the named rules apply."""

import re
from collections.abc import Callable

Edit = Callable[[str], str]

URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*:(?://[^/?#]*|(?=/)))([^?#]*)(.*)", re.DOTALL)
"""The origin (scheme and authority), the path, and the tail (query and fragment, with their `?` and `#`)."""

AROUND_HOST = re.compile(r"([^:]*:/*(?:.*@)?)(\[[^]]*]|[^:]*)(.*)", re.DOTALL)
"""In an origin: the scheme and user, the host, and the port."""


def on_host(change: Edit) -> Edit:
    def edit(origin: str) -> str:
        before, host, after = AROUND_HOST.findall(origin)[0]
        return f"{before}{change(host)}{after}" if host else origin

    return edit


def on_query(change: Edit) -> Edit:
    """`change` gets the query with its `?`, where there is one."""

    def edit(tail: str) -> str:
        query, mark, fragment = tail.partition("#")
        return change(query) + mark + fragment if query else tail

    return edit


def on_parameters(change: Callable[[list[str]], list[str]]) -> Edit:
    """`change` gets the pieces between `&`. A query that loses its last piece loses its `?` too."""

    def change_query(query: str) -> str:
        pieces = change(query[1:].split("&"))
        return "?" + "&".join(pieces) if pieces else query if query == "?" else ""

    return on_query(change_query)
