"""The HTTP response or the resource in a record."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from warcgraph.limits import BODY_LIMIT
from warcgraph.warc import headers
from warcgraph.warc.codings import Decoding, claimed_codings
from warcgraph.warc.digests import hash_of
from warcgraph.warc.source import IN_MEMORY, MAX_HEAD, Source, chunks

_STATUS_LINE = re.compile(rb"\s{0,8}(?:HTTP(?:/[\d.]*)?|ICY)[ \t]+(\d{3}(?!\d))?", re.IGNORECASE)
_HEAD_SIZE = 1024
# Decoding stops beyond both. One layer of gzip cannot reach the ratio, so only bombs do.
_BOMB_SIZE, _BOMB_RATIO = 1 << 30, 1100


@dataclass(frozen=True, slots=True)
class Body:
    data: bytes | None
    """Dechunked and decompressed; None past the limit."""
    length: int
    sha256: str
    """Of the whole decoded body. For a bomb that is not decoded to its end, of the stored one."""
    stored_sha256: str
    stored_length: int
    incomplete: bool
    head: bytes
    """The first kilobyte, also past the limit."""


class Payload:
    """`status` is None where there is no status line, as in a resource record."""

    __slots__ = ("_source", "_start", "_stop", "content_type", "http_head", "status")

    def __init__(self, source: Source, start: int, stop: int, content_type: str | None = None, *, is_http: bool):
        self.status: int | None = None
        self.http_head = b""
        """The status line and the headers, as stored."""
        if is_http and (line := _STATUS_LINE.match(source[start : min(start + 64, stop)])):
            self.status = int(line[1]) if line[1] else None
            lead = line[0][: len(line[0]) - len(line[0].lstrip())]
            head = headers.read_head(source, start + len(lead), stop)
            self.http_head = lead + head if head else source[start : min(start + MAX_HEAD, stop)]
            content_type = headers.field(self.http_head, "Content-Type")
        self.content_type = content_type
        self._source, self._start, self._stop = source, start + len(self.http_head), stop

    @property
    def location(self) -> str | None:
        value = headers.raw_field(self.http_head, "Location")
        return None if value is None else headers.as_uri(value)

    def header(self, name: str) -> str | None:
        return headers.field(self.http_head, name)

    def stored(self) -> Iterator[bytes]:
        """The body as it lies in the record, in parts."""
        return chunks(self._source, self._start, self._stop)

    def decoded(self) -> Iterator[bytes]:
        """The body dechunked and decompressed, in parts, however long."""
        return Decoding(self.stored(), claimed_codings(self.http_head)).parts

    def read(self, limit: int = BODY_LIMIT) -> Body:
        """Holds no more than `limit` bytes of the body, and hashes all of it."""
        stored_length, codings = self._stop - self._start, claimed_codings(self.http_head)
        if not codings and stored_length <= min(limit, IN_MEMORY):
            data = self._source[self._start : self._stop]
            digest = hashlib.sha256(data).hexdigest()
            return Body(data, stored_length, digest, digest, stored_length, self._is_short(), data[:_HEAD_SIZE])

        decoding, state = Decoding(self.stored(), codings), hashlib.sha256()
        kept: list[bytes] = []
        head, length, is_bomb = b"", 0, False
        for part in decoding.parts:
            state.update(part)
            head += part[: _HEAD_SIZE - len(head)]
            length += len(part)
            if length <= limit:
                kept.append(part)
                continue
            kept.clear()
            if is_bomb := length > max(_BOMB_SIZE, _BOMB_RATIO * stored_length):
                break
        digest = state.hexdigest()
        stored_digest = hash_of(self.stored(), "sha256").hex() if decoding.is_changed else digest
        incomplete = is_bomb or decoding.is_incomplete or (not codings and self._is_short())
        whole = b"".join(kept) if length <= limit else None
        return Body(whole, length, stored_digest if is_bomb else digest, stored_digest, stored_length, incomplete, head)

    def _is_short(self) -> bool:
        """No body at all answers HEAD, and a page that ends properly was recoded by its crawler, not cut."""
        stated = headers.raw_field(self.http_head, "Content-Length")
        if not (stated and stated.isdigit() and len(stated) < 20 and 0 < self._stop - self._start < int(stated)):
            return False
        return b"</html>" not in self._source[max(self._start, self._stop - 64) : self._stop].lower()
