"""Finding records by URL, number, offset or page id: in an archive, or through a run's `pages` table."""

import functools
import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from warcgraph import storage, warc
from warcgraph.errors import WarcgraphError
from warcgraph.folder import RunFolder
from warcgraph.urls import Normalizer
from warcgraph.warc.iterators import OnDamage

_Row = dict[str, Any]
_COLUMNS = (
    *("page_id", "url", "target_uri", "record_type", "record_id", "duplicate_of", "recorded_digest"),
    *("source_file", "source_offset", "warc_file", "warc_offset"),
)


@dataclass(frozen=True, slots=True)
class Wanted:
    """With nothing named, every record is wanted. `found` fills as records are taken."""

    urls: Collection[str] = ()
    numbers: Collection[int] = ()
    offsets: Collection[int] = ()
    page_ids: Collection[str] = ()
    found: set[tuple[str, object]] = field(default_factory=set)

    def missing(self) -> list[str]:
        kinds = {"URL": self.urls, "number": self.numbers, "offset": self.offsets, "page id": self.page_ids}
        return sorted(f"{kind} {x}" for kind, values in kinds.items() for x in values if (kind, x) not in self.found)

    def urls_by_spelling(self, normalizer: Normalizer) -> dict[str, set[str]]:
        spellings: dict[str, set[str]] = {}
        for url in self.urls:
            for spelling in (url, normalizer.normalize(url)):
                spellings.setdefault(spelling, set()).add(url)
        return spellings


def from_archive(stream: BinaryIO, wanted: Wanted, on_damage: OnDamage | None = None) -> Iterator[warc.Record]:
    """In file order. Offsets alone need no scan, and numbers alone none beyond the last."""
    if wanted.offsets and not (wanted.urls or wanted.numbers):
        for offset in sorted(wanted.offsets):
            try:
                record = warc.record_at(stream, offset)
            except WarcgraphError:
                continue
            wanted.found.add(("offset", offset))
            yield record
        return
    normalizer = Normalizer()
    spellings = wanted.urls_by_spelling(normalizer)
    last = max(wanted.numbers) if wanted.numbers and not (wanted.urls or wanted.offsets) else None
    for number, record in enumerate(warc.records(stream, on_damage=on_damage)):
        urls = spellings.get(normalizer.normalize(record.target_uri or ""), ()) if spellings else ()
        hits: list[tuple[str, object]] = [("URL", url) for url in urls]
        if number in wanted.numbers:
            hits.append(("number", number))
        if record.offset in wanted.offsets:
            hits.append(("offset", record.offset))
        wanted.found.update(hits)
        if hits or not (wanted.urls or wanted.numbers):
            yield record
        if number == last:
            return


def from_run(run: RunFolder, wanted: Wanted, *, follow_revisits: bool = False) -> Iterator[warc.Record]:
    """Pages by URL or id, in file order. With `follow_revisits`, the record that holds a revisit's payload."""
    spellings = wanted.urls_by_spelling(Normalizer.from_setting(run.manifest()["settings"]["normalizer"]))
    pages = _pages(run, {"url": spellings, "target_uri": spellings, "page_id": wanted.page_ids})
    for page in pages:
        urls = (url for column in ("url", "target_uri") for url in spellings.get(page[column], ()))
        wanted.found.update([("page id", page["page_id"]), *(("URL", url) for url in urls)])
    originals = _originals(run, pages) if follow_revisits else {}
    for path, in_file in itertools.groupby(
        sorted(pages, key=lambda page: _place(run, page)), lambda p: _place(run, p)[0]
    ):
        with storage.open_file(path) as stream:
            for page in in_file:
                record = _read(run, stream, page)
                if not (follow_revisits and record.type == "revisit"):
                    yield record
                elif original := originals.get(page["duplicate_of"] or page["recorded_digest"]):
                    with storage.open_file(_place(run, original)[0]) as other:
                        yield _read(run, other, original)
                else:
                    raise WarcgraphError(f"{page['url']} is a revisit of a record that this run does not hold")


def _originals(run: RunFolder, pages: list[_Row]) -> dict[str, _Row]:
    """By page id for the revisits that the run wrote, and by digest for those of the crawler."""
    ids = {page["duplicate_of"] for page in pages} - {None}
    digests = {page["recorded_digest"] for page in pages if page["record_type"] == "revisit"} - {None}
    found = _pages(run, {"page_id": ids, "recorded_digest": digests}) if ids or digests else []
    # Copies come first, so that an original, which was never replaced, takes their place.
    whole = sorted((page for page in found if page["record_type"] != "revisit"), key=lambda p: not p["duplicate_of"])
    return {key: page for page in whole for key in (page["page_id"], page["recorded_digest"]) if key}


def _pages(run: RunFolder, any_of: Mapping[str, Collection[str]]) -> list[_Row]:
    import pyarrow as pa
    import pyarrow.compute as pc

    from warcgraph.parquet import read_batches

    values = {column: pa.array(list(each), pa.string()) for column, each in any_of.items()}
    rows = []
    for name in run.table_files("pages"):
        for batch in read_batches(run, name, _COLUMNS):
            masks = (pc.is_in(batch[column], each) for column, each in values.items())
            rows += batch.filter(functools.reduce(pc.or_, masks)).to_pylist()
    return rows


def _place(run: RunFolder, page: _Row) -> tuple[str, int]:
    """After --no-warc, that is in the input."""
    if page["warc_file"]:
        return run.path(page["warc_file"]), page["warc_offset"]
    if page["source_offset"] is None:
        raise WarcgraphError(f"{page['source_file']} cannot be entered at a record: cut {page['url']} from that file")
    return page["source_file"], page["source_offset"]


def _read(run: RunFolder, stream: BinaryIO, page: _Row) -> warc.Record:
    path, offset = _place(run, page)
    record = warc.record_at(stream, offset)
    if (record.id, record.target_uri) != (page["record_id"], page["target_uri"]):
        raise WarcgraphError(f"{storage.redact(path)} has changed: byte {offset} no longer holds {page['url']}")
    return record
