"""Resolving a link's target as a browser does (the WHATWG URL standard)."""

import codecs
import functools
import re
from collections.abc import Callable, Sequence
from operator import attrgetter

import can_ada

_HREF = attrgetter("href")
_OUTER_SPACE = "".join(map(chr, range(0x21)))
_QUERY = re.compile(r"([^?#]*+\?)([^#]*+)(.*)", re.DOTALL)
_ESCAPED_IN_QUERY = re.compile(rb"[^!$-~]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HAS_UTF_8_QUERY = re.compile("(?!(?:https?|ftp|file):)[a-z][a-z0-9+.-]*:", re.IGNORECASE | re.ASCII)

# The Python codecs that are nearest to the standard's multi-byte encoders.
_MULTI_BYTE_CODECS = {
    "big5": "big5hkscs",
    "euc-jp": "euc_jp",
    "euc-kr": "cp949",
    "gb18030": "gb18030",
    "gbk": "gbk",
    "iso-2022-jp": "iso2022_jp",
    "shift_jis": "cp932",
}
_UNENCODABLE = "warcgraph.url-query"


class Resolver:
    """Resolves targets against one base. `charset` is the page's, by its WHATWG name in lower case."""

    def __init__(self, base: str, charset: str | None = None) -> None:
        self._encode = _query_encoder(charset)
        try:
            self._join = can_ada.parse(without_surrogates(base)).__add__
        except ValueError:
            self._join = can_ada.parse

    def resolve(self, target: str) -> str | None:
        """The serialized URL, of any scheme; None where the target is invalid."""
        return self.resolve_all((target,))[0] or None

    def resolve_all(self, targets: Sequence[str]) -> list[str]:
        """Like `resolve`, with the empty string for an invalid target."""
        pending = iter(targets)
        if self._encode or not _is_encodable("".join(targets)):
            pending = (each if each.isascii() else self._with_encoded_query(each) for each in targets)
        urls: list[str] = []
        # The loop over targets runs in C, and goes on after the one that raised.
        while len(urls) < len(targets):
            try:
                urls.extend(map(_HREF, map(self._join, pending)))
            except ValueError:
                urls.append("")
        return urls

    def _with_encoded_query(self, target: str) -> str:
        target = without_surrogates(target)
        parts = _QUERY.match(trim(target))
        if not self._encode or not parts or _HAS_UTF_8_QUERY.match(parts[1]):
            return target
        query = self._encode(re.sub("[\t\n\r]", "", parts[2]))
        return parts[1] + _ESCAPED_IN_QUERY.sub(lambda byte: b"%%%02X" % byte[0][0], query).decode() + parts[3]


def trim(target: str) -> str:
    return target.strip(_OUTER_SPACE)


def authority_and_host(url: str) -> tuple[str | None, str | None]:
    """`https://example.org:8443` and `example.org`; None for both where the URL has no host."""
    try:
        parsed = can_ada.parse(url)
    except ValueError:
        return None, None
    return (f"{parsed.protocol}//{parsed.host}", parsed.hostname) if parsed.hostname else (None, None)


def without_surrogates(url: str) -> str:
    """Bytes that `surrogateescape` stands in for become the escapes that a browser sends for them."""
    return url if url.isascii() else _SURROGATE.sub(_escape_surrogate, url)


def _is_encodable(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _escape_surrogate(found: re.Match[str]) -> str:
    return f"%{ord(found[0]) & 0xFF:02X}" if "\udc80" <= found[0] <= "\udcff" else "\ufffd"


@functools.cache
def _query_encoder(charset: str | None) -> Callable[[str], bytes] | None:
    if charset is None or charset.startswith("utf-"):
        return None
    if codec := _MULTI_BYTE_CODECS.get(charset):
        return lambda query: query.encode(codec, _UNENCODABLE)
    import turbohtml.detect  # noqa: F401  Registers the whatwg-* codecs, which only decode.

    characters = bytes(range(256)).decode(f"whatwg-{charset}").replace("\ufffd", "\ufffe")
    table = codecs.charmap_build(characters)
    return lambda query: codecs.charmap_encode(query, _UNENCODABLE, table)[0]


def _as_character_references(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(f"%26%23{ord(each)}%3B" for each in error.object[error.start : error.end]), error.end


codecs.register_error(_UNENCODABLE, _as_character_references)
