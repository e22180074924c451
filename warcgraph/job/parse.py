"""Parse: read one part, and stage its links, page facts and the pieces of its WARC output."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO, NamedTuple, cast

import xxhash

from warcgraph import warc
from warcgraph.job.fingerprints import capture_key
from warcgraph.job.link_rows import LinkingPage
from warcgraph.job.model import Input, Job, ParsedPart, Part
from warcgraph.job.receipts import save_parsed
from warcgraph.job.selection import Selection
from warcgraph.job.staging import Role, Staging
from warcgraph.parsers import PageParser, Response, extra_columns
from warcgraph.parsers.page import PageFacts
from warcgraph.parsers.page_parser import Reading
from warcgraph.warc.headers import parse_date
from warcgraph.workers import PagePlace, current_pulse

PARSE_LIMIT = 64 << 20
"""The largest body, decoded, that is given to a parser."""

_RECORD_TYPES = frozenset(
    ("warcinfo", "response", "resource", "request", "metadata", "revisit", "conversion", "continuation")
)

SetAside = Mapping[PagePlace, tuple[str, str]]
"""Pages that no parser may see, each with the reason and the message of its row in errors."""


def parse_part(job: Job, part: Part, set_aside: SetAside) -> ParsedPart:
    began = ended = done = 0
    with Staging(job, part) as staging:
        for position, source in enumerate(part.inputs):
            began, ended = _InputScan(_tools_for(job), staging, source, position, set_aside).read(part, done)
            done += source.file.size
        parsed = staging.finish(began, ended)
    save_parsed(job.folder, parsed)
    current_pulse().report_parsed(part.size)
    return parsed


def parse_alone(job: Job, part: Part, place: PagePlace) -> None:
    """Give one page to the parsers and keep nothing, to see whether they survive it."""
    with part.inputs[place[0]].open() as stream:
        for record in _reader_for(part, stream, None) or ():
            if isinstance(record, warc.Record) and record.place == place[1:] and (payload := record.payload()):
                body = payload.read(PARSE_LIMIT)
                current_pulse().enter_page(place, body.length)
                _tools_for(job).parser.parse(_response(record.target_uri or "", payload, body))
                current_pulse().leave_page()
                return


@dataclass(frozen=True, slots=True)
class _Tools:
    parser: PageParser
    selection: Selection
    extra_columns: tuple[str, ...]
    writes_warc: bool
    writes_revisits: bool


@functools.lru_cache(maxsize=1)
def _tools_for(job: Job) -> _Tools:
    """Built once in each worker process."""
    settings = job.settings
    writes_warc, writes_revisits = not settings.no_warc, settings.duplicates == "revisit"
    return _Tools(PageParser(settings), Selection(settings), extra_columns(settings), writes_warc, writes_revisits)


def _reader_for(part: Part, stream: BinaryIO, spool: BinaryIO | None) -> warc.RangeReader | None:
    """None for a later range of a file that cannot be entered in the middle: its first range reads it all."""
    stop = part.stop
    if stop is not None and not ((layout := warc.sniff(stream)) and layout.splittable):
        if part.start:
            return None
        stop = None
    return warc.RangeReader(stream, part.start, stop, aligned=part.aligned, spool=spool)


def _response(url: str, payload: warc.Payload, body: warc.Body) -> Response:
    return Response(url, body.data or b"", payload.status, payload.content_type, payload.location, sha256=body.sha256)


class _Capture(NamedTuple):
    page_id: str
    record_id: str | None
    target_uri: str | None
    date: datetime | None
    place: PagePlace


class _InputScan:
    def __init__(self, tools: _Tools, staging: Staging, source: Input, position: int, set_aside: SetAside) -> None:
        self._tools = tools
        self._staging = staging
        self._source = source
        self._source_file = source.source
        self._position = position
        self._set_aside = set_aside
        self._pulse = current_pulse()

    def read(self, part: Part, done_before: int) -> tuple[int, int]:
        """Returns the offsets where reading began and ended."""
        staging, size = self._staging, part.size
        with self._source.open() as stream:
            reader = _reader_for(part, stream, cast(BinaryIO, staging.spool) if self._tools.writes_warc else None)
            if reader is None:
                return self._source.file.size, self._source.file.size
            for item in reader:
                if isinstance(item, warc.Damage):
                    staging.add_damage(self._source, item)
                    continue
                role = self._take(item)
                if self._tools.writes_warc:
                    staging.add_piece(self._position, role, cast(warc.Piece, item.piece))
                self._pulse.report_parsed(min(done_before + reader.position - part.start, size))
        staging.counts["input_bytes"] += reader.ended - reader.began
        return reader.began, reader.ended

    def _take(self, record: warc.Record) -> Role:
        counts = self._staging.counts
        counts["records"] += 1
        counts[f"record_types/{record.type if record.type in _RECORD_TYPES else 'other'}"] += 1
        if (payload := record.payload()) and self._take_page(record, payload):
            counts["pages"] += 1
            return Role.PAGE_WITH_ANNOTATION_HEADERS if record.has_annotation_headers else Role.PAGE
        return Role.EARLIER_ANNOTATION if record.is_annotation else Role.OTHER_RECORDS

    def _take_page(self, record: warc.Record, payload: warc.Payload) -> bool:
        capture = self._capture(record)
        url = capture.target_uri or ""
        is_admitted = self._tools.selection.admits(
            capture.page_id, url, capture.date, payload.status, payload.content_type
        )
        if is_admitted or record.type == "resource":
            body = payload.read(PARSE_LIMIT)
            if record.type == "resource" and not self._tools.parser.wants_body(url, payload.content_type, body.head):
                return False
        if not is_admitted:
            self._staging.counts["pages_outside_limits"] += 1
            if record.type == "revisit" and self._tools.writes_revisits:
                self._staging.add_reference(_referred_capture(record))
            return False
        page, written = self._read(capture, record, _response(url, payload, body), body)
        self._add_rows(capture, record, payload, body, page)
        for links in written:
            self._staging.add_links(
                LinkingPage(capture.page_id, page.url, page.host, capture.date, capture.place), links
            )
        return True

    def _capture(self, record: warc.Record) -> _Capture:
        record_id, target_uri, date = record.id, record.target_uri, record.date
        # Date and URL tell apart the records of equally named files in different runs, where ids repeat too.
        identity = f"{self._source.name}\n{record.place}\n{record_id}\n{date}\n{target_uri or ''}"
        page_id = xxhash.xxh3_128_hexdigest(identity.encode())
        return _Capture(page_id, record_id, target_uri, date, (self._position, *record.place))

    def _read(self, capture: _Capture, record: warc.Record, response: Response, body: warc.Body) -> Reading:
        parser = self._tools.parser
        problem = self._set_aside.get(capture.place)
        if body.data is None and parser.wants_body(response.url, response.content_type, body.head):
            problem = "too_large", f"the decoded body is larger than the parse limit of {PARSE_LIMIT >> 20} MB"
        if problem:
            self._staging.add_error(self._source, record.offset, capture.target_uri, *problem)
        if problem or body.data is None or record.type == "revisit":
            return parser.read_headers(response)
        self._pulse.enter_page(capture.place, body.length)
        reading = parser.read(response)
        self._pulse.leave_page()
        return reading

    def _add_rows(
        self, capture: _Capture, record: warc.Record, payload: warc.Payload, body: warc.Body, page: PageFacts
    ) -> None:
        staging = self._staging
        has_payload = record.type != "revisit"
        extra = list(map(page.columns.get, self._tools.extra_columns))
        # In the order of tables.PAGES, without staging.LATER_COLUMNS.
        row = (
            capture.page_id,
            page.url,
            capture.target_uri,
            page.authority,
            page.host,
            record.type,
            capture.record_id,
            capture.date,
            payload.status,
            page.content_type,
            page.charset,
            page.title,
            page.location,
            page.parser,
            record.truncated or body.incomplete,
            f"sha256:{body.sha256}" if has_payload else None,
            body.length if has_payload else None,
            page.digest if has_payload else None,
            f"sha256:{body.stored_sha256}" if has_payload else None,
            record.header("WARC-Payload-Digest"),
            self._source_file,
            record.offset,
            *extra,
            None if has_payload else _referred_capture(record),
        )
        staging.facts.add(row, sum(map(len, filter(None, (page.title, *extra)))))
        for watcher, field, value in page.extracts:
            staging.counts["extracts"] += 1
            staging.extracts.add((capture.page_id, page.url, watcher, field, value), len(value or ""))
        for reason, message in page.problems:
            staging.add_error(self._source, record.offset, capture.target_uri, reason, message)


def _referred_capture(revisit: warc.Record) -> str:
    """Each way in which a revisit names its original, one a line."""
    url = (revisit.header("WARC-Refers-To-Target-URI") or "").strip("<>") or revisit.target_uri or ""
    key = capture_key(url, parse_date(revisit.header("WARC-Refers-To-Date")))
    return f"{key}\n{revisit.header('WARC-Refers-To') or ''}"
