"""What a crawl reports."""

from collections.abc import Sequence
from dataclasses import dataclass

from warcgraph.spider.page import Page
from warcgraph.watch import Request


@dataclass(frozen=True, slots=True)
class Visit:
    request: Request
    depth: int
    page: Page | None
    """None where the fetch failed or robots.txt forbids it."""
    extracts: Sequence[tuple[str, str, str | None]] = ()
    """Watcher, field and value."""
    problems: Sequence[tuple[str, str]] = ()
    """Reason and message."""


@dataclass(frozen=True, slots=True)
class Summary:
    """URLs by what became of them, those of earlier runs included."""

    pages: int
    failed: int
    disallowed: int
    too_deep: int
    queued: int
    stopped_by: str | None
    """max_pages or max_time, where a limit ended the crawl."""

    @property
    def is_complete(self) -> bool:
        return not (self.failed or self.too_deep or self.queued)
