"""A URL's parts as they are written. Unlike a URL parser, this repairs nothing, so only the named rules apply."""

import re
from collections.abc import Callable
from dataclasses import dataclass

Edit = Callable[[str], str]

URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*:(?://[^/?#]*|(?=/)))([^?#]*)(.*)", re.DOTALL)
"""The origin (scheme and authority), the path, and the tail (query and fragment, with their `?` and `#`)."""

_ORIGIN = re.compile(r"([^:]*)(:/*)(.*@|)(\[[^]]*]|[^:]*)(.*)", re.DOTALL)


@dataclass(slots=True)
class Origin:
    scheme: str
    separator: str
    user: str
    """With its `@`."""
    host: str
    port: str
    """With its `:`."""


def on_origin(change: Callable[[Origin], None]) -> Edit:
    def edit(text: str) -> str:
        change(origin := Origin(*_ORIGIN.findall(text)[0]))
        return f"{origin.scheme}{origin.separator}{origin.user}{origin.host}{origin.port}"

    return edit


def on_host(change: Edit) -> Edit:
    def change_host(origin: Origin) -> None:
        origin.host = origin.host and change(origin.host)

    return on_origin(change_host)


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
