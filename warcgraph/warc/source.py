"""Bytes by position, whether they lie in memory, in a file or in a compressed stream."""

import io
import re
from collections.abc import Iterator
from typing import IO, Protocol

CHUNK = 1 << 20
MAX_HEAD = 1 << 20
"""No block of WARC or HTTP headers is longer."""
IN_MEMORY = 16 << 20
"""Longer content is not held, but read again when it is wanted."""


class Source(Protocol):
    """`bytes` is one. Slices have both bounds, which are never negative."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> bytes: ...


class FileBytes:
    """A seekable stream up to `end`, read forward in large blocks."""

    def __init__(self, stream: IO[bytes], end: int | None = None) -> None:
        self._stream = stream
        self._end = stream.seek(0, io.SEEK_END) if end is None else end
        self._block = memoryview(b"")
        self._start = 0
        self._ahead = 0

    def __len__(self) -> int:
        return self._end

    def __getitem__(self, span: slice) -> bytes:
        return bytes(self.view(span.start, span.stop))

    def view(self, start: int, stop: int) -> memoryview:
        stop = min(stop, self._end)
        if not (self._start <= start and stop <= self._start + len(self._block)) and start < stop:
            self._load(start, stop)
        return self._block[start - self._start : stop - self._start] if start < stop else self._block[:0]

    def _load(self, start: int, stop: int) -> None:
        held_end = self._start + len(self._block)
        is_onward = bool(self._block) and self._start <= start <= held_end + CHUNK // 2
        # Reads grow while they go onward, so that fetching a single record stays cheap.
        self._ahead = min(self._ahead * 4, 4 * CHUNK) if is_onward else 1 << 16
        goal = min(max(stop, start + self._ahead), self._end)
        # Some of the past is kept, since a record's end is checked before its block is read.
        start = max(self._start, start - CHUNK // 2) if is_onward else start
        parts: list[bytes | memoryview] = [self._block[start - self._start :]] if is_onward else []
        position = held_end if is_onward else start
        self._stream.seek(position)
        while position < goal:
            if not (part := self._stream.read(goal - position)):
                raise OSError(f"the file ends at byte {position}, though its size is at least {self._end}")
            parts.append(part)
            position += len(part)
        self._block, self._start = memoryview(b"".join(parts)), start


def chunks(source: Source, start: int, stop: int) -> Iterator[bytes]:
    for position in range(start, stop, CHUNK):
        yield source[position : min(position + CHUNK, stop)]


def matches(source: Source, pattern: re.Pattern[bytes], start: int, stop: int) -> Iterator[int]:
    """Where the matches of a pattern of up to 16 kB begin, within [start, stop)."""
    step = 1 << 14
    while start < stop:
        end = min(start + step, stop)
        for match in pattern.finditer(source[start : end + (1 << 14)]):
            if start + match.start() >= end:
                break
            yield start + match.start()
        start, step = end, min(step * 2, CHUNK)


def skip_blank(source: Source, position: int) -> int:
    """The first position from here on that holds no white space."""
    step = 64
    while part := source[position : position + step]:
        rest = part.lstrip()
        position += len(part) - len(rest)
        if rest:
            break
        step = min(step * 4, CHUNK)
    return position
