"""Files by path or URL. Everything that touches a file system goes through here."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

TEMPORARY_SUFFIX = ".warcgraph-tmp"


@dataclass(frozen=True, slots=True)
class FileInfo:
    path: str
    size: int
    version: str
    """Changes when the content does: a modification time, an ETag or a generation."""


def is_local(path: str) -> bool:
    return "://" not in path


def join(folder: str, *names: str) -> str:
    return "/".join((folder.rstrip("/"), *names))


def redact(path: str) -> str:
    """The path without credentials, fit for tables, the manifest and messages."""
    return path


def stat(path: str) -> FileInfo | None:
    """None where there is no such file, or where it is a folder."""
    if not os.path.isfile(path):
        return None
    found = os.stat(path)
    return FileInfo(path, found.st_size, str(found.st_mtime_ns))


def walk(folder: str) -> Iterator[FileInfo]:
    """Every file below `folder`, at any depth; nothing where there is no such folder."""
    for parent, _, names in os.walk(folder):
        yield from filter(None, (stat(os.path.join(parent, name)) for name in names))


def open_file(path: str) -> BinaryIO:
    """A buffered, seekable stream."""
    return open(path, "rb")


@contextlib.contextmanager
def create(path: str) -> Iterator[BinaryIO]:
    """Write a file that appears whole, when the block ends without an error, or not at all."""
    folder = os.path.dirname(path) or "."
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{uuid.uuid4().hex}{TEMPORARY_SUFFIX}")
    try:
        with open(temporary, "wb") as stream:
            yield stream
        os.replace(temporary, path)
    finally:
        remove(temporary)


def move(source: str, target: str) -> None:
    """Replace `target`. Raises FileNotFoundError where `source` is gone."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    os.replace(source, target)


def remove(path: str) -> None:
    """Does nothing where the file is gone already."""
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
