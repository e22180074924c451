"""From the targets that a parser found to the links of the graph: resolve, leave out, normalize."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

from warcgraph.parsers.page import Links, is_nofollow
from warcgraph.parsers.parser import LinkFields
from warcgraph.settings import Settings
from warcgraph.urls.resolve import HTTP, Resolver, trim

LINK_TEXT_LIMIT = 64_000_000


def check_link_text(characters: int) -> None:
    """A long base, or a long link that is left open, is repeated in every link that follows."""
    if characters > LINK_TEXT_LIMIT:
        raise ValueError(f"the page's links come to more than {LINK_TEXT_LIMIT:,} characters")


@dataclass(frozen=True, slots=True)
class WrittenLinks:
    """One or more links with the same base, before any rule."""

    found: Sequence[LinkFields]
    resolver: Resolver


class LinkRules:
    def __init__(self, settings: Settings) -> None:
        self._normalizer = settings.normalizer
        self._keep_nofollow = settings.keep_nofollow
        self.settled_pattern = settings.normalizer.settled_pattern
        """Matches targets that are their own `dst`, unless they are unwanted. None where no target is sure to be."""

    def is_unwanted(self, rel: str | None) -> bool:
        return not self._keep_nofollow and is_nofollow(rel)

    def apply(self, written: WrittenLinks, left_out: Counter[str]) -> Links:
        """The links that are kept. The others are counted in `left_out`, by reason."""
        targets, *others, rels = zip(*written.found, strict=True)
        dsts = self.destinations(written.resolver, targets, map(self.is_unwanted, rels), left_out)
        return Links(*(tuple(compress(column, dsts)) for column in (dsts, *others, rels)))

    def destinations(
        self, resolver: Resolver, targets: Sequence[str], unwanted: Iterable[bool], left_out: Counter[str]
    ) -> list[str]:
        """Each target's `dst`; the empty string for one that is left out."""
        places, urls = [], []
        judged = zip(targets, resolver.resolve_all(targets), unwanted, strict=True)
        for place, (target, url, is_unwanted) in enumerate(judged):
            # Only what sorts before "$" can be blank or start with "#".
            if target < "$" and (start := trim(target)[:1]) in "#":
                left_out["fragment" if start else "empty"] += 1
            elif not url.startswith(HTTP):
                left_out["not_http" if url else "invalid"] += 1
            elif is_unwanted:
                left_out["nofollow"] += 1
            else:
                places.append(place)
                urls.append(url)
        dsts = [""] * len(targets)
        for place, dst in zip(places, self._normalizer.normalize_all(urls), strict=True):
            dsts[place] = dst
            if not dst:  # A replacement of the normalizer has deleted the whole URL.
                left_out["invalid"] += 1
        return dsts
