"""Reading and writing web archives, on open binary streams. The format is told by content, never by name."""

from warcgraph.warc.annotation import Annotation
from warcgraph.warc.filters import parse_filter
from warcgraph.warc.iterators import DamagedArchiveError, Response, record_at, records, responses
from warcgraph.warc.payload import Body, Payload
from warcgraph.warc.reader import RangeReader
from warcgraph.warc.record import Damage, Record
from warcgraph.warc.writer import WarcWriter

__all__ = [
    "Annotation",
    "Body",
    "Damage",
    "DamagedArchiveError",
    "Payload",
    "RangeReader",
    "Record",
    "Response",
    "WarcWriter",
    "parse_filter",
    "record_at",
    "records",
    "responses",
]
