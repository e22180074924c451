"""From the targets that a parser found to the links of the graph: resolve, leave out, normalize."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, repeat
from operator import lt, not_

from warcgraph.parsers.page import Links, is_nofollow
from warcgraph.parsers.parser import LinkFields
from warcgraph.urls import Normalizer
from warcgraph.urls.resolve import Resolver, trim

HTTP = ("http://", "https://")
LINK_TEXT_LIMIT = 64_000_000


def check_link_text(characters: int) -> None:
    """A long base, or a long link that is left open, is repeated in every link that follows."""
    if characters > LINK_TEXT_LIMIT:
        raise ValueError(f"the page's links come to more than {LINK_TEXT_LIMIT:,} characters")


class LinkRules:
    def __init__(self, normalizer: Normalizer, keep_nofollow: bool) -> None:
        self._normalizer = normalizer
        self._keep_nofollow = keep_nofollow

    def apply(self, found: Sequence[LinkFields], base: str, charset: str | None = None) -> tuple[Links, Counter[str]]:
        """The links that are kept, and the number of the others by reason.

        What touches every link is a `map`, which runs in C. The loops see only links that may be left out.
        """
        if not found:
            return Links(), Counter()
        check_link_text(len(base) * len(found))
        targets, kinds, anchors, rels = zip(*found, strict=True)
        urls = Resolver(base, charset).resolve_all(targets)
        places = range(len(found))
        reasons: dict[int, str] = {}
        if not self._keep_nofollow and (unwanted := set(filter(is_nofollow, set(rels)))):
            reasons = dict.fromkeys(compress(places, map(unwanted.__contains__, rels)), "nofollow")
        kept = list(map(str.startswith, urls, repeat(HTTP)))
        for place in compress(places, map(not_, kept)):
            reasons[place] = "not_http" if urls[place] else "invalid"
        # Only what sorts before "$" can be blank or start with "#".
        for place in compress(places, map(lt, targets, repeat("$"))):
            if (start := trim(targets[place])[:1]) in "#":
                reasons[place] = "fragment" if start else "empty"
        for place in reasons:
            kept[place] = False
        dsts = self._normalizer.normalize_all(list(compress(urls, kept)))
        if not all(dsts):  # A replacement of the normalizer has deleted a whole URL.
            for place in compress(list(compress(places, kept)), map(not_, dsts)):
                kept[place], reasons[place] = False, "invalid"
            dsts = list(filter(None, dsts))
        columns = (tuple(compress(column, kept)) for column in (kinds, anchors, rels))
        return Links(tuple(dsts), *columns), Counter(reasons.values())
