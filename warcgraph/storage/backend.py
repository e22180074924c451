"""What each kind of storage offers, and which module serves a path."""

import importlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import BinaryIO, Protocol, cast

from warcgraph.errors import UsageError, unknown_name
from warcgraph.storage.paths import redact, scheme_of

_MODULES = {"file": "local", "s3": "s3", "gs": "gcs", "http": "web", "https": "web"}


@dataclass(frozen=True, slots=True)
class FileInfo:
    path: str
    size: int
    version: str
    """Changes when the content does: a modification time, an ETag or a generation."""


class Backend(Protocol):
    """A module with these functions. `warcgraph.storage.files` says what they mean."""

    def stat(self, path: str) -> FileInfo | None: ...
    def walk(self, folder: str) -> Iterator[FileInfo]: ...
    def glob(self, pattern: str) -> Iterator[FileInfo]: ...
    def open_file(self, path: str) -> BinaryIO: ...
    def create(self, path: str) -> AbstractContextManager[BinaryIO]: ...
    def move(self, source: str, target: str) -> None: ...
    def remove(self, path: str) -> None: ...


def backend_of(path: str) -> Backend:
    scheme = scheme_of(path) or "file"
    if scheme not in _MODULES:
        raise unknown_name("scheme", scheme, _MODULES, redact(path))
    name = _MODULES[scheme]
    try:
        return cast(Backend, importlib.import_module(f"warcgraph.storage.{name}"))
    except ImportError as error:
        if name not in ("s3", "gcs"):
            raise
        raise UsageError(
            f"{redact(path)}: {scheme}:// needs the {name} extra; in warcgraph's folder, run: pip install '.[{name}]'"
        ) from error
