"""From the targets that a parser found to the links of the graph: resolve, leave out, normalize."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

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
        """The links that are kept, and the number of the others by reason."""
        left_out: Counter[str] = Counter()
        if not found:
            return Links(), left_out
        check_link_text(len(base) * len(found))
        targets, kinds, anchors, rels = zip(*found, strict=True)
        urls, reasons = _resolve(targets, Resolver(base, charset))
        normalized = dict(zip(urls, self._normalizer.normalize_all(list(urls.values())), strict=True))
        if reasons:
            left_out.update(filter(None, map(reasons.get, targets)))
        kept = list(map(normalized.get, targets))
        if not self._keep_nofollow and (unwanted := set(filter(is_nofollow, set(rels)))):
            for place in compress(range(len(rels)), map(unwanted.__contains__, rels)):
                if kept[place]:
                    kept[place] = None
                    left_out["nofollow"] += 1
        dsts = tuple(filter(None, kept))
        # A replacement of the normalizer can delete a whole URL.
        if emptied := len(found) - len(dsts) - left_out.total():
            left_out["invalid"] += emptied
        return Links(dsts, *(tuple(compress(column, kept)) for column in (kinds, anchors, rels))), left_out


def _resolve(targets: Sequence[str], resolver: Resolver) -> tuple[dict[str, str], dict[str, str]]:
    """For each distinct target, either its URL or the reason why it is left out."""
    urls, reasons = {}, {}
    resolve = resolver.resolve
    for target in dict.fromkeys(targets):
        # Only what sorts before "$" can be blank or start with "#".
        if target < "$" and (start := trim(target)[:1]) in "#":
            reasons[target] = "fragment" if start else "empty"
        elif (url := resolve(target)) is None:
            reasons[target] = "invalid"
        elif url.startswith(HTTP):
            urls[target] = url
        else:
            reasons[target] = "not_http"
    return urls, reasons
