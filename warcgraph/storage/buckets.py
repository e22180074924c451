"""What S3 and Cloud Storage have in common."""

import contextlib
import io
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, BinaryIO

from warcgraph.errors import UsageError
from warcgraph.storage.backend import FileInfo
from warcgraph.storage.draft import Draft
from warcgraph.storage.paths import redact
from warcgraph.storage.patterns import literal_prefix, matches_path

Listing = Callable[[str], Iterator[FileInfo]]
"""Every object whose URL starts with the given text."""


def locate(path: str) -> tuple[str, str]:
    """Bucket and key."""
    if redact(path) != path:
        raise UsageError(f"{redact(path)}: keys do not go into this URL; set them in the environment")
    bucket, _, key = path.partition("://")[2].partition("/")
    if not bucket or literal_prefix(bucket) != bucket:
        raise UsageError(f"{path}: expected the full name of a bucket after ://")
    return bucket, key


def url_of(key: str, *, beside: str) -> str:
    return "/".join((*beside.split("/")[:3], key))


def walk_bucket(folder: str, listing: Listing) -> Iterator[FileInfo]:
    # Consoles and Hadoop mark folders with empty objects.
    return (found for found in listing(folder.rstrip("/") + "/") if not found.path.endswith("/"))


def glob_bucket(pattern: str, listing: Listing) -> Iterator[FileInfo]:
    locate(pattern)
    patterns = pattern.rstrip("/").split("/")
    for found in listing(literal_prefix(pattern)):
        if not found.path.endswith("/") and matches_path(patterns, found.path.split("/")):
            yield found


@contextlib.contextmanager
def spooled(path: str, upload: Callable[[IO[bytes], int], None]) -> Iterator[BinaryIO]:
    """Collect a file on disk, and upload it only once it is whole. The disk file has no name, so a kill leaves none."""
    with tempfile.TemporaryFile() as spool:
        with io.BufferedWriter(Draft(spool.fileno(), f"{tempfile.gettempdir()}, on the way to {path}")) as stream:
            yield stream
        size = spool.seek(0, io.SEEK_END)
        spool.seek(0)
        upload(spool, size)
