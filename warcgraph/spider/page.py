"""A fetched page, and the ways in which a fetch ends without one."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from warcgraph.errors import WarcgraphError
from warcgraph.parsers.charset import decode
from warcgraph.warc import Payload

REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    response: bytes = field(repr=False)
    """The HTTP message: status line, headers and the body as it came, which may be compressed."""
    request: bytes | None = field(default=None, repr=False)
    """The HTTP message that asked for it, without private headers."""
    date: datetime = field(default_factory=lambda: datetime.now(UTC))
    truncated: str | None = None
    """Why the body is cut short: length, time or disconnect."""
    charset: str | None = None
    """As the parser found it."""

    @property
    def payload(self) -> Payload:
        """Has `content_type`, `location` and `header(name)`."""
        return Payload(self.response, 0, len(self.response), is_http=True)

    @property
    def status(self) -> int | None:
        return self.payload.status

    @property
    def body(self) -> bytes:
        """Decompressed."""
        if (data := self.payload.read().data) is None:
            raise FetchError("too_large", "the body is too large to parse once it is decompressed")
        return data

    @property
    def text(self) -> str:
        return decode(self.body, self.charset or "utf-8")


class FetchError(WarcgraphError):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class OutOfTimeError(Exception):
    """The crawl's time is up. The URL in hand stays in the queue."""
