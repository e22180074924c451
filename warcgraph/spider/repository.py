"""The pages that are known, in memory or in an SQLite file."""

import contextlib
import json
import os
import sqlite3
import weakref
import zlib
from datetime import datetime
from typing import Any, Self

from warcgraph.errors import UsageError
from warcgraph.spider.addresses import address, as_sent
from warcgraph.spider.page import Page
from warcgraph.urls import Normalizer
from warcgraph.watch.request import Parameters, Request, as_pairs

_APPLICATION_ID = int.from_bytes(b"wgr1")
# The exclusive lock keeps a second crawl out, and with it a second writer of the archive.
_SET_UP = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    BEGIN EXCLUSIVE;
    PRAGMA application_id = {_APPLICATION_ID};
    CREATE TABLE IF NOT EXISTS pages (key TEXT PRIMARY KEY, url, response, request, date, truncated, charset);
    CREATE TABLE IF NOT EXISTS queue (key TEXT PRIMARY KEY, url, parameters, method, host, depth, redirects, state);
    CREATE INDEX IF NOT EXISTS waiting ON queue (host, depth) WHERE state = 'queued';
    CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value);
    COMMIT;
"""


class UrlRepository:
    """Pages by normalized URL and parameters. With a `path` it lasts, and a crawl that uses it again resumes."""

    def __init__(self, path: str | os.PathLike[str] = ":memory:", normalizer: Normalizer | None = None) -> None:
        self.normalizer = normalizer or Normalizer()
        try:
            self.database = _open(os.fspath(path))
        except sqlite3.Error as error:
            cause = "another crawl is using it" if error.sqlite_errorname == "SQLITE_BUSY" else error
            raise UsageError(f"cannot open {path} as a crawl's state: {cause}") from error
        weakref.finalize(self, self.database.close)

    def exists(self, url: str, parameters: Parameters = ()) -> bool:
        return any(self.knows(Request(url, parameters, method)) for method in _methods(parameters))

    def get(self, url: str, parameters: Parameters = ()) -> Page:
        """Raises KeyError for a page that is not known."""
        for method in _methods(parameters):
            if page := self.find(Request(url, parameters, method)):
                return page
        raise KeyError(url)

    def put(self, url: str, page: Page | str, parameters: Parameters = ()) -> None:
        """Replaces what was known. Text is kept as an HTML page, and parameters as posted."""
        if isinstance(page, str):
            page = Page(url, b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n" + page.encode())
        with self.database:
            self.store(Request(url, parameters, _methods(parameters)[0]), page)

    def __contains__(self, url: str) -> bool:
        return self.exists(url)

    def __len__(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM pages").fetchone()[0])

    def clear(self) -> None:
        self.database.executescript("BEGIN; DELETE FROM pages; DELETE FROM queue; DELETE FROM notes; COMMIT")

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # The rest is the spider's, which commits a page, its links and the archive's length together.

    def key(self, request: Request) -> str:
        sent = as_sent(request)
        url = self.normalizer.normalize(address(sent.url) or sent.url)
        if sent.method != "POST":
            return url
        return f"{url} {json.dumps(sorted(as_pairs(sent.parameters), key=lambda pair: pair[0]))}"

    def knows(self, request: Request) -> bool:
        return bool(self.database.execute("SELECT 1 FROM pages WHERE key = ?", [self.key(request)]).fetchone())

    def find(self, request: Request) -> Page | None:
        if not (row := self.database.execute("SELECT * FROM pages WHERE key = ?", [self.key(request)]).fetchone()):
            return None
        _, url, response, sent, date, truncated, charset = row
        return Page(url, zlib.decompress(response), sent, datetime.fromisoformat(date), truncated, charset)

    def store(self, request: Request, page: Page) -> None:
        response = zlib.compress(page.response, 1)
        row = self.key(request), page.url, response, page.request, page.date.isoformat(), page.truncated, page.charset
        self.database.execute("REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def note(self, name: str) -> Any:
        row = self.database.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return row and row[0]

    def set_note(self, name: str, value: str | bytes | int) -> None:
        self.database.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))


def _open(path: str) -> sqlite3.Connection:
    with contextlib.ExitStack() as on_error:
        database = on_error.enter_context(contextlib.closing(sqlite3.connect(path, timeout=0, check_same_thread=False)))
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        is_ours = database.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID
        if not is_ours and database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise UsageError(f"{path} is another program's database, not a crawl's state")
        database.executescript(_SET_UP)
        on_error.pop_all()
    return database


def _methods(parameters: Parameters) -> tuple[str, str]:
    return ("POST", "GET") if parameters else ("GET", "POST")
