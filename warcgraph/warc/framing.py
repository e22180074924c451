"""Where a record ends in uncompressed bytes, also when its stated length is wrong."""

import re
from dataclasses import dataclass

from warcgraph.warc import headers
from warcgraph.warc.compression import magic_at
from warcgraph.warc.dialects import (
    ARC,
    READABLE_VERSIONS,
    TRAILER,
    WARC,
    Dialect,
    Head,
    dialect_at,
    head_at,
    head_offsets,
)
from warcgraph.warc.digests import digest_matches
from warcgraph.warc.source import Source, chunks, skip_blank
from warcgraph.warc.stored_archives import next_head

_MISCOUNT = 32
_HTTP_START = re.compile(rb"HTTP/|[A-Z]+ /")
_BLANK_LINE = re.compile(rb"\n[ \t]+\r?(?=\n)")


@dataclass(frozen=True, slots=True)
class Fault:
    reason: str
    message: str
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Frame:
    """The bytes from one offset up to `end`: a record, a fault, or a record that is kept in spite of a fault."""

    end: int
    head: bytes | None = None
    """Standard WARC, with the true length."""
    block_start: int = 0
    block_end: int = 0
    is_as_found: bool = False
    had_wrong_length: bool = False
    fault: Fault | None = None


def frame_at(source: Source, offset: int, dialect: Dialect, *, is_checked: bool = False) -> Frame:
    """`dialect` is what to look for after garbage. `is_checked` says that a checksum vouches for `source`."""
    head = head_at(source, offset)
    if head is None:
        end = next(head_offsets(source, dialect, offset + 1, len(source)), len(source))
        if end == len(source) and source[offset : offset + 5].upper() == b"WARC/":
            return Frame(end, fault=Fault("cut_off", "the record's header is cut off"))
        return Frame(end, fault=Fault("garbage", "no record begins here"))
    start = offset + head.size
    if head.block_length is not None and (stop := start + head.block_length) <= len(source):
        end = skip_blank(source, stop)
        after = source[stop : min(end, stop + 64)]
        if end == len(source) or dialect_at(source, end) or (after == TRAILER and magic_at(source, end)):
            is_closed = after.startswith(TRAILER) or head.dialect is ARC
            if is_closed or next_head(source, head, start) >= stop:
                return _framed(head, start, stop, end, is_tidy=after[-1:] in b"\n")
    return _reframed(source, head, start, is_checked)


def _reframed(source: Source, head: Head, start: int, is_checked: bool) -> Frame:
    """No record follows where this one says that it ends, so the next head decides."""
    size, stated = len(source), head.block_length
    stated_stop = start + (stated or 0)
    url, digest = headers.target_uri(head.warc), headers.field(head.warc, "WARC-Block-Digest")
    end = next_head(source, head, start)

    if stated is not None and stated_stop <= end:
        closers = (b"\n",) if head.dialect is ARC else (TRAILER, b"\n\n") if b"\r" not in head.warc else (TRAILER,)
        is_right = digest_matches(digest, chunks(source, start, stated_stop))
        if is_right or source[stated_stop : stated_stop + 4].startswith(closers):
            return _framed(head, start, stated_stop, skip_blank(source, stated_stop))

    tail = source[max(start, end - 4) : end]
    closers = (b"\n",) if head.dialect is ARC else (TRAILER, b"\n\n")
    trailer = next((each for each in closers if tail.endswith(each)), b"")
    stop = end - len(trailer)
    is_short = stop < stated_stop
    is_right = digest_matches(digest, chunks(source, start, stop))
    if is_right is None and _has_http_length(source, start, stop):
        is_right = True
    lengths = f"the block has {stop - start} bytes, not the {stated} that its header states"
    if stated is None:
        lengths = "the header states no length"
    is_closed = bool(trailer) and (end < size or tail in (TRAILER, b"\n\n\n\n") or (is_checked and not is_short))
    if is_short and end == size and not is_checked and not is_right:
        is_closed = tail == b"\n\n\n\n"  # A file whose line ends were converted; else it is just cut off.
    if not (is_closed or is_right or (is_checked and end == size)):
        return Frame(end, fault=Fault("cut_off" if is_short else "wrong_length", lengths, url))
    # Unless something vouches for the bytes, only a small surplus passes as the writer's miscount.
    is_miscount = -_MISCOUNT * is_checked <= stop - stated_stop <= _MISCOUNT
    if stated is None:  # A head that lost its end has no length either, and leaves a block that starts anywhere.
        is_miscount = head.dialect is not WARC or bool(_HTTP_START.match(source[start : start + 16]))
    if is_right or (is_checked and not is_short) or (is_right is None and is_miscount and is_closed):
        return _framed(head, start, stop, end)
    return _framed(head, start, stop, end, Fault("wrong_length", f"{lengths}; the record is kept as it is there", url))


def _has_http_length(source: Source, start: int, stop: int) -> bool:
    http = None if dialect_at(source, start) else headers.read_head(source, start, stop)
    return http is not None and headers.field(http, "Content-Length") == str(stop - start - len(http))


def _framed(head: Head, start: int, stop: int, end: int, fault: Fault | None = None, *, is_tidy: bool = True) -> Frame:
    """Changes no more of the head than warcio and FastWARC need."""
    warc, length = head.warc, stop - start
    if head.dialect is not WARC or length != head.block_length:
        is_cut = fault and length < (head.block_length or 0) and not headers.raw_field(warc, "WARC-Truncated")
        added = {
            "Warcgraph-Stated-Length": head.block_length if length != head.block_length else None,
            "WARC-Truncated": "unspecified" if is_cut else None,
            "Content-Length": length,
        }
        warc = headers.edit_head(warc, drop=["Content-Length"], add=added.items())
    version = warc[: warc.index(b"\n")].removesuffix(b"\r")
    if version not in READABLE_VERSIONS:
        warc = b"WARC/1.0" + warc[len(version) :]
    warc = _BLANK_LINE.sub(b"", warc)
    is_http = headers.raw_field(warc, "WARC-Type") in (b"request", b"response", b"revisit")
    if is_http and length and headers.raw_field(warc, "WARC-Target-URI") is None:
        warc = headers.edit_head(warc, add=[("WARC-Target-URI", "")])
    return Frame(end, warc, start, stop, is_tidy and warc == head.warc, length != head.block_length, fault)
