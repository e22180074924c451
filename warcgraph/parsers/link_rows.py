"""Collecting pages' links into Arrow tables."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warcgraph.parsers.page import ParsedPage, is_nofollow
from warcgraph.tables import LINKS, TIMESTAMP
from warcgraph.urls.resolve import authority_and_host

_REPEATED = ("page_id", "src", "src_host", "dst_host", "rel")
_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())


class LinkRows:
    schema = pa.schema(field.with_type(_REPEATED_TEXT) if field.name in _REPEATED else field for field in LINKS)
    """That of `tables.LINKS`, with dictionaries for the strings that repeat."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._pages: list[tuple[str, str, str | None, datetime | None, int]] = []
        self._chunks: list[pa.Array] = []
        self._rows = 0
        self.text_size = 0
        """The bytes of targets and anchors that are held."""

    def __len__(self) -> int:
        return self._rows

    def add(self, page_id: str, crawled_at: datetime | None, page: ParsedPage) -> None:
        if links := page.links:
            self._pages.append((page_id, page.url, page.host, crawled_at, len(links)))
            # One call for the four columns, and at once, while the strings are in the processor's cache.
            chunk = pa.array(links.dst + links.kind + links.anchor + links.rel, pa.string())
            self._chunks.append(chunk)
            self._rows += len(links)
            self.text_size += chunk.get_total_buffer_size()

    def take(self) -> pa.Table:
        """The rows that were added since the last call."""
        if not self._pages:
            return self.schema.empty_table()
        page_ids, urls, hosts, times, counts = zip(*self._pages, strict=True)
        dst, kind, anchor, rel = (
            pa.concat_arrays([chunk.slice(n * count, count) for chunk, count in zip(self._chunks, counts, strict=True)])
            for n in range(4)
        )
        self._clear()
        page_of_row = pa.array(np.repeat(np.arange(len(counts), dtype=np.int32), counts))
        rel = rel.dictionary_encode()
        nofollow = pa.array(map(is_nofollow, rel.dictionary.to_pylist()), pa.bool_())
        columns = {
            "page_id": _spread(page_ids, page_of_row),
            "src": _spread(urls, page_of_row),
            "dst": dst,
            "src_host": _spread(hosts, page_of_row),
            "dst_host": _hosts(dst),
            "kind": kind,
            "anchor": anchor,
            "rel": rel,
            "nofollow": nofollow.take(rel.indices).fill_null(False),
            "crawled_at": pa.array(times, TIMESTAMP).take(page_of_row),
        }
        return pa.table(columns, self.schema)


def _spread(values: tuple[str | None, ...] | list[str | None], places: pa.Array) -> pa.DictionaryArray:
    return pa.array(values, pa.string()).dictionary_encode().take(places)


def _hosts(urls: pa.Array) -> pa.DictionaryArray:
    """Parses each distinct authority once."""
    # A replacement of the normalizer can leave a URL with fewer slashes: its third part is then null.
    parts = pc.split_pattern(urls.view(pa.binary()), "/", max_splits=3)
    authorities = pc.list_slice(parts, 2, 3, return_fixed_size_list=True).values.view(pa.string()).dictionary_encode()
    hosts = [authority_and_host(f"http://{each}")[1] for each in authorities.dictionary.to_pylist()]
    return _spread(hosts, authorities.indices)
