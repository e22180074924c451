"""The parsers that there are: the built-in ones, and those that other packages add."""

import functools
import pkgutil
from collections.abc import Callable

from warcgraph.parsers.parser import Parser
from warcgraph.settings import Settings

ENTRY_POINT_GROUP = "warcgraph.parsers"
BUILT_IN = {
    "html": "warcgraph.parsers.html:HtmlParser",
    "html-lxml": "warcgraph.parsers.html:LxmlHtmlParser",
    "sitemap": "warcgraph.parsers.sitemap:SitemapParser",
    "feed": "warcgraph.parsers.feed:FeedParser",
    "text": "warcgraph.parsers.plain:TextParser",
    "binary": "warcgraph.parsers.plain:BinaryParser",
}


@functools.cache
def installed_parsers() -> dict[str, str]:
    """Import paths by id, in the order in which parsers that claim one type are tried."""
    from importlib.metadata import entry_points

    added = {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINT_GROUP)}
    paths = BUILT_IN | {name: added[name] for name in sorted(added) if name not in BUILT_IN}
    paths["binary"] = paths.pop("binary")
    return paths


def load_parser(parser_id: str) -> Callable[[Settings], Parser]:
    factory: Callable[[Settings], Parser] = pkgutil.resolve_name(installed_parsers()[parser_id])
    return factory
