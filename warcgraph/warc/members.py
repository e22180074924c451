"""The content of compressed members, whole or not, and where to go on after a broken one."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from warcgraph.warc.compression import GZIP, LZ4, ZSTD, BrokenMemberError, Decoder, Redecoded, drain, magic_at
from warcgraph.warc.dialects import FIRST_LINE, dialect_at, head_at
from warcgraph.warc.layout import text_start
from warcgraph.warc.source import IN_MEMORY, Source, matches
from warcgraph.warc.stored_archives import holds_archive

_SIGNATURES = {magic: re.compile(re.escape(magic)) for magic in (GZIP, ZSTD, LZ4)}
_STORED_BLOCK = 1 << 16
"""Deflate interrupts the bytes that it leaves as they are at least this often."""


@dataclass(frozen=True, slots=True)
class Unpacked:
    content: Source
    end: int
    """Of the members that were read whole."""
    members: int
    error: BrokenMemberError | None


def unpack(decoder: Decoder, offset: int) -> Unpacked:
    """One member's content, and that of the members after it which begin in mid-record:
    bgzip, pzstd and some crawlers cut their input anywhere."""
    kept: list[bytes] = []
    size = members = 0
    end, error = offset, None

    def take(part: bytes) -> None:
        nonlocal size
        size += len(part)
        if size <= IN_MEMORY:
            kept.append(part)

    try:
        end, members = drain(decoder.member(offset), take), 1
    except BrokenMemberError as failure:
        error = failure
        if failure.reason != "cut_off" and not (failure.reason == "bad_checksum" and size):
            size, kept = 0, []
            with contextlib.suppress(BrokenMemberError):
                drain(decoder.member(offset, failure.reached), take)
    may_continue = members and size and not _is_one_record(kept)
    while may_continue and magic_at(decoder.source, end) and not begins_record(decoder, end):
        before = size, len(kept)
        try:
            end, members = drain(decoder.member(end), take), members + 1
        except BrokenMemberError:
            size, kept = before[0], kept[: before[1]]
            break

    def decode() -> Iterator[bytes]:
        position = offset
        while True:
            position = yield from decoder.member(position, error.reached if error else None)

    return Unpacked(b"".join(kept) if size <= IN_MEMORY else Redecoded(decode, size), end, members, error)


def _is_one_record(parts: list[bytes]) -> bool:
    head = head_at(b"".join(parts[:8]), 0)
    return bool(head and head.size + (head.block_length or 0) + len(head.trailer) == sum(map(len, parts)))


def begins_record(decoder: Decoder, offset: int) -> bool:
    content = decoder.peek(offset, FIRST_LINE)
    return dialect_at(content, text_start(content, 0)) is not None


def member_offsets(decoder: Decoder, magic: bytes, start: int, stop: int) -> Iterator[int]:
    """The offsets in [start, stop) of members that begin with a record."""
    return (at for at in matches(decoder.source, _SIGNATURES[magic], start, stop) if begins_record(decoder, at))


def resume_after(decoder: Decoder, offset: int, content: Source, error: BrokenMemberError) -> int:
    """Where the next record begins after the broken member at `offset`, which decoded to `content`.

    An archive inside a record does not compress, so its members stand in the file as they are.
    They differ from the file's own in that their chain breaks before the outer record can have ended.
    """
    size = len(decoder.source)
    magic = magic_at(decoder.source, offset) or GZIP
    if error.reason == "bad_checksum" and magic == GZIP and begins_record(decoder, error.reached):
        return error.reached
    head, reach, is_holder = head_at(content, 0), offset, False
    if head and head.block_length and len(content) <= (length := head.size + head.block_length + 4):
        if is_holder := holds_archive(content, head, head.size):
            if error.reached == size:
                return size
            reach = min(offset + length + length // 1000 + 64, size)
        elif error.reached == size:
            reach = size
    position = offset + 1
    while (found := next(member_offsets(decoder, magic, position, size), None)) is not None:
        if found >= reach or not (is_holder or _is_within(content, decoder.source[found : found + 24])):
            return past_inner_archive(decoder, offset, found) if magic == GZIP else found
        position = found
        with contextlib.suppress(BrokenMemberError):
            while position < reach:
                position = drain(decoder.member(position))
            return found
        position += 1
    return size


def past_inner_archive(decoder: Decoder, broken: int, found: int) -> int:
    """`found`, unless the members there prove to lie inside the gzip member at `broken`, whose start tells nothing.

    The proof is that member's trailer: a few stray bytes after them, which state about the size of the whole stretch.
    """
    source, position = decoder.source, found
    for _ in range(64):
        chain_start = position
        try:
            while position < len(source) and position - chain_start < _STORED_BLOCK:
                position = drain(decoder.member(position))
            break
        except BrokenMemberError:
            following = next(member_offsets(decoder, GZIP, position + 1, len(source)), len(source))
        stretch, stated = following - broken, int.from_bytes(source[max(following - 4, 0) : following], "little")
        if 8 <= following - position <= 32 and 0.99 * stretch - 64 <= stated <= 2 * stretch + 4096:
            return following
        position = following
    return found


def _is_within(content: Source, wanted: bytes) -> bool:
    return next(matches(content, re.compile(re.escape(wanted)), 0, len(content)), None) is not None
