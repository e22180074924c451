"""The links of many pages as one Arrow table. Only the links that are not settled as written pass through Python."""

from collections import Counter
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from warcgraph.parsers.links import LinkRules, WrittenLinks
from warcgraph.parsers.page import is_nofollow
from warcgraph.parsers.parser import FoundLink
from warcgraph.tables import LINKS, TIMESTAMP
from warcgraph.urls.resolve import LONGEST_AUTHORITY, Resolver, host_of
from warcgraph.workers import PagePlace, current_pulse

_REPEATED = ("page_id", "src", "src_host", "dst_host", "kind", "rel")
_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())
_FOUND = pa.struct(dict.fromkeys(FoundLink._fields, pa.string()))
_BYTES_FOR_A_PAGE = 1024


class LinkingPage(NamedTuple):
    page_id: str
    url: str
    host: str | None
    crawled_at: datetime | None
    place: PagePlace


class LinkRows:
    schema = pa.schema(field.with_type(_REPEATED_TEXT) if field.name in _REPEATED else field for field in LINKS)
    """That of `tables.LINKS`, with dictionaries for the strings that repeat."""

    def __init__(self, rules: LinkRules) -> None:
        self._rules = rules
        self.left_out: Counter[str] = Counter()
        """Of all the links that were taken so far, by reason."""
        self._clear()

    def _clear(self) -> None:
        self._pages: list[LinkingPage] = []
        self._resolvers: list[Resolver] = []
        self._chunks: list[pa.Array] = []
        self._rows = 0
        self.size = 0
        """About the most bytes that the links that are held can come to."""

    def __len__(self) -> int:
        return self._rows

    def add(self, page: LinkingPage, links: WrittenLinks) -> None:
        # At once, while the strings are in the processor's cache.
        chunk = pa.array(links.found, _FOUND)
        self._pages.append(page)
        self._resolvers.append(links.resolver)
        self._chunks.append(chunk)
        self._rows += len(chunk)
        self.size += _BYTES_FOR_A_PAGE + chunk.get_total_buffer_size() + len(chunk) * len(links.resolver.base)

    def take(self) -> pa.Table:
        """The rows for the links that were added since the last call."""
        if not self._pages:
            return self.schema.empty_table()
        page_ids, urls, hosts, times, _ = zip(*self._pages, strict=True)
        page_of_row = np.repeat(np.arange(len(page_ids), dtype=np.int32), list(map(len, self._chunks)))
        targets, kind, anchor, rel = pa.concat_arrays(self._chunks).flatten()
        self._chunks = []
        rel = rel.dictionary_encode()
        rels = rel.dictionary.to_pylist()
        unwanted = _flags(list(map(self._rules.is_unwanted, rels)), rel)
        dst, kept = self._destinations(targets, unwanted, page_of_row)
        self._clear()
        rel, page_of_row = rel.filter(kept), pa.array(page_of_row[kept])
        columns = {
            "page_id": _spread(page_ids, page_of_row),
            "src": _spread(urls, page_of_row),
            "dst": dst,
            "src_host": _spread(hosts, page_of_row),
            "dst_host": _hosts(dst),
            "kind": kind.dictionary_encode().filter(kept),
            "anchor": anchor.filter(kept),
            "rel": rel,
            "nofollow": _flags(list(map(is_nofollow, rels)), rel),
            "crawled_at": pa.array(times, TIMESTAMP).take(page_of_row),
        }
        return pa.table(columns, self.schema)

    def _destinations(
        self, targets: pa.Array, unwanted: NDArray[np.bool_], page_of_row: NDArray[np.int32]
    ) -> tuple[pa.Array, NDArray[np.bool_]]:
        """The `dst` of the rows that are kept, and which rows those are."""
        urls = self._with_roots(targets, page_of_row)
        unsettled = np.flatnonzero(unwanted | ~self._are_settled(urls))
        judged = self._judge(targets.take(unsettled).to_pylist(), unwanted[unsettled].tolist(), page_of_row[unsettled])
        dst_at, kept = np.arange(len(urls)), np.ones(len(urls), bool)
        dst_at[unsettled], kept[unsettled] = len(urls) + np.arange(len(judged)), _numpy(pc.binary_length(judged)) > 0
        return pa.concat_arrays([urls, judged]).take(dst_at[kept]), kept

    def _with_roots(self, targets: pa.Array, page_of_row: NDArray[np.int32]) -> pa.Array:
        prefixes = pa.array([prefix for resolver in self._resolvers for prefix in resolver.prefixes()], pa.string())
        slashes = sum(_numpy(pc.starts_with(targets, start)) for start in ("/", "//"))
        return pc.binary_join_element_wise(prefixes.take(3 * page_of_row + slashes), targets, "")

    def _are_settled(self, urls: pa.Array) -> NDArray[np.bool_]:
        if self._rules.settled_pattern is None:
            return np.zeros(len(urls), bool)
        matches = pc.match_substring_regex(urls.view(pa.binary()), self._rules.settled_pattern)
        return _numpy(pc.and_(matches, pc.less(pc.binary_length(urls), LONGEST_AUTHORITY)))

    def _judge(self, targets: list[str], unwanted: list[bool], page_of_row: NDArray[np.int32]) -> pa.Array:
        spans = pairwise(np.searchsorted(page_of_row, np.arange(len(self._pages) + 1)).tolist())
        pulse, dsts = current_pulse(), []
        for page, resolver, (start, stop) in zip(self._pages, self._resolvers, spans, strict=True):
            pulse.enter_page(page.place, 0)  # A replacement of the normalizer may stall.
            dsts += self._rules.destinations(resolver, targets[start:stop], unwanted[start:stop], self.left_out)
            pulse.leave_page()
        return pa.array(dsts, pa.string())


def _numpy(values: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(values.to_numpy(zero_copy_only=False))


def _flags(of_each_value: list[bool], values: pa.DictionaryArray) -> NDArray[np.bool_]:
    """False for a null."""
    return _numpy(pa.array(of_each_value, pa.bool_()).take(values.indices).fill_null(False))


def _spread(values: tuple[str | None, ...] | list[str | None], places: pa.Array) -> pa.DictionaryArray:
    return pa.array(values, pa.string()).dictionary_encode().take(places)


def _hosts(urls: pa.Array) -> pa.DictionaryArray:
    """Parses each distinct authority once."""
    # A replacement of the normalizer can leave a URL with fewer slashes: its third part is then null.
    parts = pc.split_pattern(urls.view(pa.binary()), "/", max_splits=3)
    authorities = pc.list_slice(parts, 2, 3, return_fixed_size_list=True).values.view(pa.string()).dictionary_encode()
    return _spread(list(map(host_of, authorities.dictionary.to_pylist())), authorities.indices)
