"""URLs as the spider asks for them, and the sites that they belong to."""

import dataclasses
from urllib.parse import unquote_plus, urlencode, urlsplit

from warcgraph.urls.resolve import HTTP, serialized
from warcgraph.watch.request import Request, as_pairs


def address(url: str) -> str | None:
    """What a browser asks for: no fragment and no user. None for what is no http(s) URL."""
    resolved = serialized(url)
    if not resolved or not resolved.startswith(HTTP):
        return None
    scheme, _, authority, rest = resolved.partition("#")[0].split("/", 3)
    return f"{scheme}//{authority.rpartition('@')[2]}/{rest}"


def user_of(url: str) -> str:
    """`name:password`, with escapes, or nothing."""
    return urlsplit(serialized(url) or "").netloc.rpartition("@")[0]


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def site_of(url: str) -> str:
    """Host and port. A site is the same by http and https, and with and without `www.`."""
    return url.split("/", 3)[2].removeprefix("www.")


def host_of(url: str) -> str:
    return (urlsplit(origin_of(url)).hostname or "").removeprefix("www.")


def as_sent(request: Request) -> Request:
    """With the parameters of a GET in the URL, in place of those that it has under the same names."""
    if request.method == "POST" or not (pairs := as_pairs(request.parameters)):
        return request
    path, _, query = request.url.partition("#")[0].partition("?")
    names = {name for name, _ in pairs}
    kept = [piece for piece in query.split("&") if piece and unquote_plus(piece.partition("=")[0]) not in names]
    added = urlencode(sorted(pairs, key=lambda pair: pair[0]))
    return dataclasses.replace(request, url=f"{path}?{'&'.join([*kept, added])}", parameters=())
