"""Changing a record on its way to the output: annotation headers, and revisits in place of copies."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from warcgraph.errors import WarcgraphError
from warcgraph.warc import headers
from warcgraph.warc.annotation import Annotation, annotated_head
from warcgraph.warc.compression import Writable, write_member
from warcgraph.warc.dialects import TRAILER
from warcgraph.warc.digests import hash_of, sha1_label
from warcgraph.warc.record import Record
from warcgraph.warc.scanner import Scanner
from warcgraph.warc.source import FileBytes


@dataclass(frozen=True, slots=True)
class Original:
    """The record that a revisit refers to."""

    record_id: str | None
    target_uri: str | None
    date: datetime | None
    recorded_digest: str | None
    """Its WARC-Payload-Digest."""
    stored_sha256: str


def write_with_headers(source: IO[bytes], length: int, target: Writable, annotation: Annotation | None) -> None:
    """Copies the next `length` bytes, one gzip member, with `annotation` in place of our earlier headers."""
    with _next_record(source, length) as record:
        write_member(target, itertools.chain([annotated_head(record.head, annotation)], record.block(), [TRAILER]))


def write_revisit(
    source: IO[bytes], length: int, target: Writable, original: Original, annotation: Annotation | None
) -> None:
    """Writes a revisit in place of the next `length` bytes, one gzip member. It keeps its id and its HTTP headers."""
    with _next_record(source, length) as record:
        payload = record.payload()
        if payload is None or hash_of(payload.stored(), "sha256").hex() != original.stored_sha256.rpartition(":")[2]:
            raise WarcgraphError(f"record {record.id} does not have the payload of its original, {original.record_id}")
        # Replay finds the original by the digest in its index, and indexers take SHA-1 where a record states none.
        digest = original.recorded_digest or sha1_label(hash_of(payload.stored()))
    is_new = record.head.startswith(b"WARC/1.1")
    fields = {
        "WARC-Type": "revisit",
        "WARC-Profile": f"http://netpreserve.org/warc/1.{int(is_new)}/revisit/identical-payload-digest",
        "WARC-Refers-To": original.record_id,
        "WARC-Refers-To-Target-URI": original.target_uri,
        "WARC-Refers-To-Date": original.date and headers.format_date(original.date, fraction=is_new),
        "WARC-Payload-Digest": digest,
        "WARC-Block-Digest": sha1_label(hash_of([payload.http_head])),
        "Content-Length": len(payload.http_head),
    }
    head = headers.edit_head(annotated_head(record.head, None), drop=fields, add=fields.items())
    write_member(target, [annotated_head(head, annotation), payload.http_head, TRAILER])


@contextlib.contextmanager
def _next_record(source: IO[bytes], length: int) -> Iterator[Record]:
    """Leaves `source` just past the member."""
    start = source.tell()
    scanner = Scanner(FileBytes(source, start + length), start, None)
    record = scanner.usual_record(start) or next(scanner.step(start), None)
    if not isinstance(record, Record) or record.length != length:
        raise WarcgraphError(f"the record at byte {start} is no longer there: the file changed while it was read")
    yield record
    source.seek(start + length)
