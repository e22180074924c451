"""What kind of archive a file is, by its content, and which parts of it hold records."""

import re
import zipfile
import zlib
from dataclasses import dataclass
from typing import IO

from warcgraph.warc.compression import BrokenMemberError, Decoder, drain, magic_at
from warcgraph.warc.dialects import FIRST_LINE, Dialect, dialect_at, head_at
from warcgraph.warc.source import CHUNK, FileBytes, Source, skip_blank

_ARCHIVE_NAME = re.compile(r"\.(?:(?:warc|arc|wat|wet)(?:\.(?:gz|zstd?|lz4))?|wacz)(?:\.open)?$", re.IGNORECASE)
_SUFFIXES = re.compile(r"(?:\.(?:warc|arc|wacz))?(?:\.(?:gz|zstd?|lz4))?(?:\.open)?$", re.IGNORECASE)
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
_ZIP_ENTRY = b"PK\x03\x04"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass(frozen=True, slots=True)
class Layout:
    is_wacz: bool
    splittable: bool
    """Whether readers may start in mid-file."""


def looks_like_archive_name(name: str) -> bool:
    return _ARCHIVE_NAME.search(name) is not None


def output_name(input_name: str) -> str:
    if input_name.lower().endswith((".warc.gz", ".wat.gz", ".wet.gz")):
        return input_name
    stem = _SUFFIXES.sub("", input_name, count=1)
    return stem + (".gz" if stem.lower().endswith((".warc.wat", ".warc.wet")) else ".warc.gz")


def sniff(stream: IO[bytes]) -> Layout | None:
    """None where the file does not begin like an archive."""
    source = FileBytes(stream)
    if entries := wacz_entries(stream, source):
        return Layout(True, all(entry.compress_type == zipfile.ZIP_STORED for entry in entries))
    decoder = Decoder.for_file(source)
    magic, dialect, offset = opening(decoder, 0)
    if dialect is None:
        return None
    is_one_stream = False
    if magic:
        content = decoder.peek(offset, CHUNK)
        head = head_at(content, start := text_start(content, 0))
        is_one_stream = bool(head and content[start + head.size + (head.block_length or 0) :][:4096].strip()[64:])
    return Layout(False, not is_one_stream)


def text_start(source: Source, offset: int) -> int:
    """Past a byte-order mark and blank lines."""
    return skip_blank(source, offset + 3 * (source[offset : offset + 3] == _BYTE_ORDER_MARK))


def opening(decoder: Decoder, offset: int) -> tuple[bytes | None, Dialect | None, int]:
    """The compression and the dialect of the first record, and its offset."""
    offset = text_start(decoder.source, offset)
    if (magic := magic_at(decoder.source, offset)) is None:
        return None, dialect_at(decoder.source, offset), offset
    for _ in range(16):
        if content := decoder.peek(offset, FIRST_LINE):
            return magic_at(decoder.source, offset), dialect_at(content, text_start(content, 0)), offset
        try:
            offset = drain(decoder.member(offset))
        except BrokenMemberError:
            break
    return magic, None, offset


def open_zip(stream: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(stream)
    except zipfile.BadZipFile as error:
        # zipfile passes off a failed read as a bad file.
        raise error.__context__ if isinstance(error.__context__, OSError) else error from None


def wacz_entries(stream: IO[bytes], source: Source) -> list[zipfile.ZipInfo]:
    """The archives in a ZIP file, in file order. None are found where its directory is lost or wrong."""
    if source[0:4] != _ZIP_ENTRY:
        return []
    try:
        package = open_zip(stream)
    except ZIP_FAULTS:
        return []
    # zipfile overlooks bytes before and after the package, and those may be records.
    entries, last = package.infolist(), len(source) - len(package.comment) - 22
    if min((entry.header_offset for entry in entries), default=-1) != 0 or source[last : last + 4] != b"PK\x05\x06":
        return []
    is_wacz = "datapackage.json" in package.namelist()
    wanted = (
        entry
        for entry in entries
        if not entry.is_dir() and not entry.filename.startswith("__MACOSX/")
        if looks_like_archive_name(entry.filename) or (is_wacz and entry.filename.startswith("archive/"))
    )
    found = sorted(wanted, key=lambda entry: entry.header_offset)
    return found if all(source[e.header_offset : e.header_offset + 4] == _ZIP_ENTRY for e in found) else []


def entry_span(source: Source, entry: zipfile.ZipInfo) -> tuple[int, int]:
    """Where a ZIP entry's stored bytes lie."""
    sizes = source[entry.header_offset + 26 : entry.header_offset + 30]
    start = entry.header_offset + 30 + int.from_bytes(sizes[:2], "little") + int.from_bytes(sizes[2:], "little")
    return min(start, len(source)), min(start + entry.compress_size, len(source))
