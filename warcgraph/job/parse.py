"""Parse: read one part, and stage its links, page facts and the pieces of its WARC output."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import BinaryIO, cast

import xxhash

from warcgraph import warc
from warcgraph.job.fingerprints import capture_key
from warcgraph.job.model import Input, Job, ParsedPart, Part
from warcgraph.job.receipts import save_parsed
from warcgraph.job.selection import Selection
from warcgraph.job.staging import Role, Staging
from warcgraph.parsers import PageParser, ParsedPage, Response, extra_columns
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
                _tools_for(job).parser.parse(_response(record, payload, body))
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


def _response(record: warc.Record, payload: warc.Payload, body: warc.Body) -> Response:
    url = record.target_uri or ""
    return Response(url, body.data or b"", payload.status, payload.content_type, payload.location, sha256=body.sha256)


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
        url, date = record.target_uri or "", record.date
        # Date and URL tell apart the records of equally named files in different runs, where ids repeat too.
        identity = f"{self._source.name}\n{record.place}\n{record.id}\n{date}\n{url}"
        page_id = xxhash.xxh3_128_hexdigest(identity.encode())
        is_admitted = self._tools.selection.admits(page_id, url, date, payload.status, payload.content_type)
        if is_admitted or record.type == "resource":
            body = payload.read(PARSE_LIMIT)
            if record.type == "resource" and not self._tools.parser.wants_body(url, payload.content_type, body.head):
                return False
        if not is_admitted:
            self._staging.counts["pages_outside_limits"] += 1
            if record.type == "revisit" and self._tools.writes_revisits:
                self._staging.add_reference(_referred_capture(record))
            return False
        self._add_rows(page_id, record, payload, body, self._parse(record, payload, body))
        return True

    def _parse(self, record: warc.Record, payload: warc.Payload, body: warc.Body) -> ParsedPage:
        parser, response = self._tools.parser, _response(record, payload, body)
        place = (self._position, *record.place)
        problem = self._set_aside.get(place)
        if body.data is None and parser.wants_body(response.url, response.content_type, body.head):
            problem = "too_large", f"the decoded body is larger than the parse limit of {PARSE_LIMIT >> 20} MB"
        if problem:
            self._staging.add_error(self._source, record.offset, record.target_uri, *problem)
        if problem or body.data is None or record.type == "revisit":
            return parser.parse_unread(response, body.sha256)
        self._pulse.enter_page(place, body.length)
        page = parser.parse(response)
        self._pulse.leave_page()
        return page

    def _add_rows(
        self, page_id: str, record: warc.Record, payload: warc.Payload, body: warc.Body, page: ParsedPage
    ) -> None:
        staging = self._staging
        has_payload = record.type != "revisit"
        extra = [page.columns.get(name) for name in self._tools.extra_columns]
        # In the order of tables.PAGES, without staging.LATER_COLUMNS.
        row = (
            page_id,
            page.url,
            record.target_uri,
            page.authority,
            page.host,
            record.type,
            record.id,
            record.date,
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
        staging.facts.add(row, sum(len(text) for text in (page.title, *extra) if text))
        staging.links.add(page_id, record.date, page)
        staging.flush_links()
        for reason, count in page.left_out.items():
            staging.counts[f"links_left_out/{reason}"] += count
        for watcher, field, value in page.extracts:
            staging.counts["extracts"] += 1
            staging.extracts.add((page_id, page.url, watcher, field, value), len(value or ""))
        for reason, message in page.problems:
            staging.add_error(self._source, record.offset, record.target_uri, reason, message)


def _referred_capture(revisit: warc.Record) -> str:
    """Each way in which a revisit names its original, one a line."""
    url = (revisit.header("WARC-Refers-To-Target-URI") or "").strip("<>") or revisit.target_uri or ""
    key = capture_key(url, parse_date(revisit.header("WARC-Refers-To-Date")))
    return f"{key}\n{revisit.header('WARC-Refers-To') or ''}"
