"""The result of parsing one page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Link(NamedTuple):
    dst: str
    kind: str
    anchor: str | None
    rel: str | None
    nofollow: bool


@dataclass(frozen=True, slots=True)
class Links:
    """A page's links in page order. They are kept by column, which is how they reach Arrow."""

    dst: tuple[str, ...] = ()
    kind: tuple[str, ...] = ()
    anchor: tuple[str | None, ...] = ()
    rel: tuple[str | None, ...] = ()

    def __len__(self) -> int:
        return len(self.dst)

    def __iter__(self) -> Iterator[Link]:
        return map(Link, self.dst, self.kind, self.anchor, self.rel, map(is_nofollow, self.rel))

    def __add__(self, later: "Links") -> "Links":
        return Links(self.dst + later.dst, self.kind + later.kind, self.anchor + later.anchor, self.rel + later.rel)

    def __getitem__(self, index: int) -> Link:
        rel = self.rel[index]
        return Link(self.dst[index], self.kind[index], self.anchor[index], rel, is_nofollow(rel))


@dataclass(frozen=True, slots=True, kw_only=True)
class PageFacts:
    """All but the links."""

    url: str
    """Normalized like a link's target; as given where that cannot be done."""
    authority: str | None
    host: str | None
    content_type: str | None
    charset: str | None
    title: str | None
    location: str | None
    parser: str | None
    """The one that succeeded."""
    digest: str | None
    """Pages of one authority are duplicates when this agrees."""
    columns: Mapping[str, str | None]
    """The text and the results of text processors, in the order of `extra_columns`."""
    extracts: Sequence[tuple[str, str, str | None]]
    """Watcher, field and value."""
    problems: Sequence[tuple[str, str]]
    """Reason and message."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ParsedPage(PageFacts):
    links: Links
    left_out: Mapping[str, int]
    """Links by the reason why they are not in `links`: invalid, not_http, empty, fragment or nofollow."""


def is_nofollow(rel: str | None) -> bool:
    return rel is not None and "nofollow" in rel.lower().split()
