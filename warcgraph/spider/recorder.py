"""The crawl's archive: a file that grows by whole pages, in step with the repository."""

import io
import os
from collections.abc import Mapping
from pathlib import Path

from warcgraph import storage
from warcgraph.errors import UsageError
from warcgraph.spider.page import Page
from warcgraph.spider.repository import UrlRepository
from warcgraph.warc import WarcWriter
from warcgraph.warc.headers import format_fields

_OTHER_FORMATS = (".wacz", ".zip", ".arc", ".zst", ".lz4", ".bz2", ".xz")
_START_AGAIN = "give --overwrite to start again, or name another output"


class Recorder:
    """The repository notes the archive's first record, its length after the last whole page, and how long a
    write may have made it since. On resuming, a file that fits these is cut back, and any other is left alone."""

    def __init__(self, path: str, repository: UrlRepository, info: Mapping[str, str], overwrite: bool) -> None:
        self._path, self._repository, self._info, self._overwrite = archive_file(path), repository, info, overwrite
        if repository.note("first_record"):
            self._check_is_ours()
            self.drop_unfinished()
        elif self._path.exists() and not overwrite:
            raise UsageError(f"{path} exists, and there is no unfinished crawl of it; {_START_AGAIN}")

    def append(self, page: Page) -> None:
        """The page counts once the caller commits the repository."""
        repository, length = self._repository, self._repository.note("length") or 0
        records = io.BytesIO()
        writer = WarcWriter(records, gzip=self._path.suffix.lower() != ".warc")
        is_new = not repository.note("first_record")
        if not length:
            writer.write("warcinfo", format_fields(self._info.items()), headers={"WARC-Filename": self._path.name})
            repository.set_note("first_record", records.getvalue())
        truncated = {"WARC-Truncated": page.truncated}
        response_id = writer.write("response", page.response, target_uri=page.url, date=page.date, headers=truncated)
        if page.request:
            concurrent = {"WARC-Concurrent-To": response_id}
            writer.write("request", page.request, target_uri=page.url, date=page.date, headers=concurrent)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab" if not is_new else "wb" if self._overwrite else "xb") as stream:
            with repository.database:
                repository.set_note("reach", length + writer.offset)
            stream.write(records.getvalue())
            stream.flush()
            os.fsync(stream.fileno())
        repository.set_note("length", length + writer.offset)

    def drop_unfinished(self) -> None:
        length = self._repository.note("length") or 0
        if self._repository.note("first_record") and self._path.exists() and self._path.stat().st_size > length:
            os.truncate(self._path, length)

    def _check_is_ours(self) -> None:
        first, length, reach = map(self._repository.note, ("first_record", "length", "reach"))
        if self._path.exists():
            with self._path.open("rb") as stream:
                if first.startswith(stream.read(len(first))) and (length or 0) <= stream.seek(0, io.SEEK_END) <= reach:
                    return
        raise UsageError(f"{self._path} is not as the unfinished crawl left it; {_START_AGAIN}")


def archive_file(path: str) -> Path:
    """Other tools go by the ending, so it must not promise a format that is not written."""
    if (file := local_file(path)).suffix.lower() in _OTHER_FORMATS or file.name.lower().endswith(".arc.gz"):
        raise UsageError(f"{path}: a crawl writes WARC, plain or gzipped; name a file such as site.warc.gz")
    return file


def local_file(path: str) -> Path:
    if not storage.is_local(path := storage.plain(path)):
        raise UsageError(f"{storage.redact(path)}: a crawl appends to a local file; copy it there afterwards")
    if path == "-":
        raise UsageError("a crawl appends to a file, not to standard output; name one, such as site.warc.gz")
    if os.path.isdir(path) or path.endswith(os.sep):
        raise UsageError(f"{path} is a folder; name a file, such as site.warc.gz")
    return Path(path)
