"""Telling the file's own records from those of an archive that a damaged record holds."""

import re

from warcgraph.warc import headers
from warcgraph.warc.compression import magic_at
from warcgraph.warc.dialects import TRAILER, Head, dialect_at, head_at, head_offsets
from warcgraph.warc.source import Source, skip_blank

_NO_FIELD = re.compile(rb"\n(?!\s|\Z|[\w-]+[ \t]*:)")
_CONTAINER_NAME = re.compile(r"\.(w?arc|wa[ct]z?|wet|gz|tgz|zst|lz4|tar|zip)(\.open)?($|[?#])", re.IGNORECASE)
_CONTAINER_TYPE = re.compile(rb"\ncontent-type: *application/(x-)?(warc(?!-)|wacz|internet-archive|g?zip|tar)", re.I)


def holds_archive(source: Source, head: Head, start: int) -> bool:
    """Whether what looks like records in the block that begins at `start` may be its content."""
    http = _http_head(source, start)
    return head.block_length != 0 and bool(
        _CONTAINER_NAME.search(headers.target_uri(head.warc) or "")
        or _CONTAINER_TYPE.search(head.warc + http)
        or _opens_with_archive(source, head, start, http)
    )


def next_head(source: Source, head: Head, start: int) -> int:
    """From the start of a block on, but never within an archive that the block holds.

    A stored archive's records end inside the block. Those that follow a block that lost bytes run on past its stated
    end, or to the end of the file.
    """
    size, position = len(source), start
    stated_stop = start + (head.block_length or 0) if holds_archive(source, head, start) else start
    while (found := next(head_offsets(source, head.dialect, position, size), size)) < min(stated_stop, size):
        reach = _reach_of_records(source, found, stated_stop)
        if reach > stated_stop:
            break
        if reach == size and not _opens_with_archive(source, head, start, _http_head(source, start)):
            break
        position = max(reach, found + 1)
    return found


def _http_head(source: Source, start: int) -> bytes:
    """Empty too where it has lost its end, and so runs on through the body."""
    http = headers.read_head(source, start, len(source)) if source[start : start + 5] == b"HTTP/" else None
    return http if http and not _NO_FIELD.search(http) else b""


def _opens_with_archive(source: Source, head: Head, start: int, http: bytes) -> bool:
    if not http and (headers.raw_field(head.warc, "Content-Type") or b"").startswith(b"application/http"):
        return False
    body = start + len(http)
    if b"chunked" in (headers.raw_field(http, "Transfer-Encoding") or b""):
        body += source[body : body + 20].find(b"\n") + 1
    is_encoded = headers.raw_field(http, "Content-Encoding")
    return bool(dialect_at(source, body) or (magic_at(source, body) and not is_encoded))


def _reach_of_records(source: Source, position: int, limit: int) -> int:
    """How far sound records follow one another, up to the first that ends past `limit`."""
    while position <= limit and (head := head_at(source, position)) and head.block_length is not None:
        if (stop := position + head.size + head.block_length) >= len(source):
            break
        end = skip_blank(source, stop)
        # The last record of a stored archive is closed twice: by its own trailer, and by that of the outer record.
        is_closed_once = 0 < end - stop < 2 * len(head.trailer)
        if not (is_closed_once and (end == len(source) or source[stop:end] == TRAILER or dialect_at(source, end))):
            break
        position = end
    return position
