"""Reading and writing web archives, on open binary streams. The format is told by content, never by name."""

from warcgraph.warc.annotation import Annotation, annotation_member
from warcgraph.warc.filters import parse_filter
from warcgraph.warc.iterators import DamagedArchiveError, Response, record_at, records, responses
from warcgraph.warc.layout import Layout, looks_like_archive_name, output_name, sniff
from warcgraph.warc.payload import Body, Payload
from warcgraph.warc.reader import RangeReader
from warcgraph.warc.record import Damage, Piece, Record
from warcgraph.warc.rewrite import Original, write_revisit, write_with_headers
from warcgraph.warc.writer import WarcWriter

__all__ = [
    "Annotation",
    "Body",
    "Damage",
    "DamagedArchiveError",
    "Layout",
    "Original",
    "Payload",
    "Piece",
    "RangeReader",
    "Record",
    "Response",
    "WarcWriter",
    "annotation_member",
    "looks_like_archive_name",
    "output_name",
    "parse_filter",
    "record_at",
    "records",
    "responses",
    "sniff",
    "write_revisit",
    "write_with_headers",
]
