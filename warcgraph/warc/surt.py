"""The keys under which replay tools look up a URL: the Wayback canonical form, with the host reversed.

The `surt` package, which those tools use, is under the AGPL. The tests compare keys with cdxj-indexer's.
"""

import contextlib
import re
import socket
from urllib.parse import quote_from_bytes, unquote_to_bytes

_URL = re.compile(rb"([A-Za-z][A-Za-z0-9+.-]*):(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?")
_REPEATED_SCHEME = re.compile(rb"(?:https?://)+(?=https?://)")
_NEEDS_WORK = re.compile(rb"[^!\"$&-~]")
_SAFE = bytes(byte for byte in range(0x21, 0x7F) if byte not in b"#%")
_WWW = re.compile(rb"^www\d*\.")
_NUMERIC_HOST = re.compile(rb"\d+(?:\.\d+){1,3}")
_PATH_SESSIONS = [
    re.compile(rb"(.*/)%b/([^?]+\.aspx.*)" % session)
    for session in (rb"\((?:[a-z]\([0-9a-z]{24}\))+\)", rb"\([0-9a-z]{24}\)")
]
_QUERY_SESSIONS = [
    re.compile(rb"(.*)%b(?:&(.*))?" % session)
    for session in (
        rb"jsessionid=[0-9a-z]{32}",
        rb"phpsessid=[0-9a-z]{32}",
        rb"sid=[0-9a-z]{32}",
        rb"aspsessionid[a-z]{8}=[a-z]{24}",
        rb"cfid=[^&]+&cftoken=[^&]+",
    )
]
_DEFAULT_PORTS = {b"http": 80, b"https": 443}


def surt_key(url: str) -> str:
    """A URL that cannot be taken apart is its own key."""
    if url.startswith("filedesc"):
        return url
    try:
        return _key(url.encode(errors="replace").strip().translate(None, b"\t\r\n")).decode()
    except ValueError:
        return url


def _key(url: bytes) -> bytes:
    if repeated := _REPEATED_SCHEME.match(url):
        url = url[repeated.end() :]
    if not (parts := _URL.match(url) or _URL.match(b"http://" + url)):
        raise ValueError(url)
    scheme, authority, path, query = parts.groups(b"")
    host, port = _host_and_port(authority)
    if not host and path and scheme.startswith(b"http"):
        host, _, path = path.lstrip(b"/").partition(b"/")
        path = b"/" + path
    if host := _canonical_host(host):
        labels = (host if scheme == b"dns" else _WWW.sub(b"", host)).split(b".")
        is_usual_port = not port or port == _DEFAULT_PORTS.get(scheme.lower())
        start = b",".join(reversed(labels)) + (b")" if is_usual_port else b":%d)" % port)
        path = _without_dots(_unescaped(path))
    else:
        start, path = scheme + b":", _unescaped(path)
    path = _escaped(path).lower()
    if b".aspx" in path:
        path = _without_sessions(path, _PATH_SESSIONS)
    path = path.removesuffix(b"/") or path
    query = _escaped(_unescaped(query)).lower()
    if b"id" in query:
        query = _without_sessions(query, _QUERY_SESSIONS)
    if not query:
        return start + path
    return start + (path or b"/") + b"?" + b"&".join(sorted(query.split(b"&"), key=lambda pair: pair.split(b"=", 1)))


def _host_and_port(authority: bytes) -> tuple[bytes, int]:
    place = authority.rstrip(b":").rpartition(b"@")[2]
    if b"[" in place:
        host, _, rest = place.partition(b"[")[2].partition(b"]")
        port = rest.partition(b":")[2]
    else:
        host, _, port = place.partition(b":")
    if port and not (port.isdigit() and int(port) < 65536):
        raise ValueError(port)
    return host, int(port or 0)


def _canonical_host(host: bytes) -> bytes:
    host = _unescaped(host)
    if not host.isascii():
        with contextlib.suppress(UnicodeError):
            host = host.decode(errors="ignore").encode("idna")
    host = host.replace(b"..", b".").strip(b".")
    if host.isdigit():
        return socket.inet_ntoa((int(host) & 0xFFFFFFFF).to_bytes(4)).encode()
    if _NUMERIC_HOST.fullmatch(host):
        with contextlib.suppress(OSError):
            return socket.inet_ntoa(socket.inet_aton(host.decode())).encode()
    return _escaped(host.lower()).lower()


def _unescaped(text: bytes) -> bytes:
    while b"%" in text and (plainer := unquote_to_bytes(text)) != text:
        text = plainer
    return text


def _escaped(text: bytes) -> bytes:
    return quote_from_bytes(text, _SAFE).encode() if _NEEDS_WORK.search(text) else text


def _without_dots(path: bytes) -> bytes:
    if b"/." not in path and b"//" not in path:
        return path or b"/"
    kept: list[bytes] = []
    for segment in path.split(b"/")[1:]:
        if segment == b".." and kept:
            kept.pop()
        elif segment != b".":
            kept.append(segment)
    return b"/" + b"/".join([*filter(None, kept[:-1]), *kept[-1:]])


def _without_sessions(text: bytes, patterns: list[re.Pattern[bytes]]) -> bytes:
    for pattern in patterns:
        if match := pattern.fullmatch(text):
            text = b"".join(match.groups(b""))
    return text
